name: etcd-slow-network
summary: One of three etcd members is 150 ms from the others.
cluster: {controlPlanes: 3, workers: 0}
faults:
  - when: provisioned
    slowNetwork: {node: cp1, to: [cp2, cp3], delay: 150ms}
expect:
  log: took too long
  findings:
    - {cause: etcd-slow-network, node: cp1, fixedBy: lifted}
