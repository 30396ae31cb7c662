name: api-disabled
summary: The Kubernetes Engine API is not enabled in the project.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 1, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: api-disabled}
expect:
  log: has not been used in project
  findings:
    - cause: api-disabled
      says: container.googleapis.com
