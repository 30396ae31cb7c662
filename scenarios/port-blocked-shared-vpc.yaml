name: port-blocked-shared-vpc
summary: A deny rule in the host project outranks the one that lets the nodes out.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  sharedNetwork: true
  groups:
    - {name: web, size: 6, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: egress-denied}
expect:
  log: only 0 nodes out of 6 have registered
  findings:
    - cause: port-blocked
      says: restrict-egress
