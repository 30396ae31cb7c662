name: route-missing-shared-vpc
summary: The host project's network has lost its default route.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  sharedNetwork: true
  groups:
    - {name: web, size: 6, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: route-deleted}
expect:
  log: only 0 nodes out of 6 have registered
  findings:
    - cause: route-missing
      says: network main of network-host
