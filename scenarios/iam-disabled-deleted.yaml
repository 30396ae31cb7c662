name: iam-disabled-deleted
summary: The default service account has been deleted.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 1, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: identity-deleted}
expect:
  log: only 0 nodes out of 1 have registered
  findings:
    - cause: iam-disabled
      says: which is deleted
