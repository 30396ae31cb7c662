name: subnet-exhausted
summary: Static addresses fill the shared VPC's subnet, so no machine gets one.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  sharedNetwork: true
  groups:
    - {name: web, size: 6, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: addresses-taken}
expect:
  log: only 0 nodes out of 6 have registered
  findings:
    - cause: subnet-exhausted
      says: gke-nodes
