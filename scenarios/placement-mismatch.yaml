name: placement-mismatch
summary: A pod selects a label that only a tainted group has.
cluster: {workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 1, max: 3, cpus: 2}
    - {name: gpu, size: 0, max: 3, cpus: 4, labels: {accelerator: gpu}, taints: {dedicated: ml}}
faults:
  - when: provisioned
    pendingPod: {name: report, nodeSelector: {accelerator: gpu}}
expect:
  findings:
    - {cause: placement-mismatch, says: "web lacks the label accelerator=gpu.*gpu has the taint", fixedBy: lifted}
