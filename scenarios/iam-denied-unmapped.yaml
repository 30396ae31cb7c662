name: iam-denied-unmapped
summary: The EKS cluster has no access entry for the nodes' role.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: aws
  groups:
    - {name: web, size: 1, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: identity-unmapped}
expect:
  log: NodeCreationFailure
  findings:
    - cause: iam-denied
      says: is not mapped to the cluster
