name: iam-denied
summary: The nodes' role on AWS lacks a permission that a node needs.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: aws
  groups:
    - {name: web, size: 1, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: role-missing}
expect:
  log: NodeCreationFailure
  findings:
    - cause: iam-denied
      says: shop-nodes, which lacks ec2:DescribeInstances
