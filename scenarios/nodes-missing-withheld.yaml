name: nodes-missing-withheld
summary: A disabled service account, with no access to the cloud.
cluster: {workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 1, cpus: 2}
withhold: [cloud]
faults:
  - when: before-join
    breakCloud: {condition: identity-disabled}
expect:
  log: only 0 nodes out of 1
  symptoms: [nodes-missing]
