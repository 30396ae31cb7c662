name: quota-exceeded-aws
summary: An EKS node group meets the account's vCPU quota.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: aws
  groups:
    - {name: web, size: 2, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: quota-low, room: 1}
expect:
  log: AsgInstanceLaunchFailures
  findings:
    - cause: quota-exceeded
      says: L-1216C47A.* has 2 of 2 in use
