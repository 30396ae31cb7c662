name: capacity-unavailable
summary: The zone has no machines of the group's type, and Auto Scaling names the zones that do.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: aws
  groups:
    - {name: web, size: 2, cpus: 2}
faults:
  - when: before-join
    breakCloud: {condition: stockout, room: 1}
expect:
  log: AsgInstanceLaunchFailures
  findings:
    - cause: capacity-unavailable
      says: m6i.large machines to give in eu-west-1a. It offers eu-west-1b, eu-west-1c
