name: quota-exceeded
summary: A GKE pool of 24 meets the region's CPU quota, and 19 nodes register.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 24, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: quota-low, room: 19}
expect:
  log: only 19 nodes out of 24 have registered
  findings:
    - cause: quota-exceeded
      says: CPUS in us-central1 has 38 of 38 in use.*10 more
