name: healthy-past-stockout
summary: The group found no capacity last week, and has all its machines now.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: aws
  pastStockout: true
  groups:
    - {name: web, size: 1, cpus: 2}
expect:
  log: Node group web is ACTIVE
