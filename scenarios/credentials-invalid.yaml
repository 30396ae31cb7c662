name: credentials-invalid
summary: The provisioner's AWS session has expired.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: aws
  groups:
    - {name: web, size: 1, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: credentials-expired}
expect:
  log: ExpiredToken
  findings:
    - cause: credentials-invalid
      says: expired
