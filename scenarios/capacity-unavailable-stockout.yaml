name: capacity-unavailable-stockout
summary: A GCP zone is out of the pool's machine type.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 1, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: stockout}
expect:
  log: only 0 nodes out of 1 have registered
  findings:
    - cause: capacity-unavailable
      says: It offers us-central1-f
