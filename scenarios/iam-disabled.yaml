name: iam-disabled
summary: The nodes' service account is disabled, so no machine gets a token and none registers.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 2, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: identity-disabled}
expect:
  log: only 0 nodes out of 2 have registered
  findings:
    - cause: iam-disabled
      says: compute@developer.gserviceaccount.com, which is disabled
