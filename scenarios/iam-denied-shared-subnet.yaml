name: iam-denied-shared-subnet
summary: GKE may not use the host project's subnet, so it makes no machine.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  sharedNetwork: true
  groups:
    - {name: web, size: 1, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: subnet-forbidden}
expect:
  log: only 0 nodes out of 1 have registered
  findings:
    - cause: iam-denied
      says: compute.subnetworks.use
