name: pod-too-large
summary: A pod's init container asks for more CPU than a node of any group has, even of one that is scaled to zero.
cluster: {workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 1, max: 3, cpus: 2}
    - {name: large, size: 0, max: 3, cpus: 8}
faults:
  - when: provisioned
    pendingPod: {name: report, cpu: 100m, initCPU: "8"}
expect:
  findings:
    - {cause: pod-too-large, says: node group large, fixedBy: lifted}
