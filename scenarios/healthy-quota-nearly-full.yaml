name: healthy-quota-nearly-full
summary: The pool takes the last CPUs of its quota, which suffices.
cluster: {controlPlanes: 1, workers: 0}
cloud:
  provider: gcp
  cpuQuota: 4
  groups:
    - {name: web, size: 2, cpus: 2}
expect:
  log: Node pool web is RUNNING
