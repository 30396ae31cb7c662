name: capacity-unavailable-spot
summary: There is no spot capacity for the group.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: aws
  groups:
    - {name: web, size: 1, cpus: 2, spot: true}
faults:
  - when: before-join
    breakCloud: {condition: stockout}
expect:
  log: AsgInstanceLaunchFailures
  findings:
    - cause: capacity-unavailable
      says: no spot m6i.large machines
