name: pod-too-large-static
summary: A pod asks for more memory than any node has, in a cluster with no cloud.
faults:
  - when: provisioned
    pendingPod: {name: report, memory: 64Ti}
expect:
  findings:
    - {cause: pod-too-large, says: memory, fixedBy: lifted}
