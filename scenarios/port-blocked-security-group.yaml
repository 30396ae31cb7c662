name: port-blocked-security-group
summary: The nodes' security group lets no TCP out.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: aws
  groups:
    - {name: web, size: 1, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: egress-denied}
expect:
  log: NodeCreationFailure
  findings:
    - cause: port-blocked
      says: sg-0e25c7a9184fb6d30
