name: etcd-quorum-lost
summary: Two of three etcd members are stopped.
cluster: {controlPlanes: 3, workers: 0, controlPlane: units}
faults:
  - when: provisioned
    stopService: {node: cp2, unit: etcd}
  - when: provisioned
    stopService: {node: cp3, unit: etcd, how: disable}
expect:
  findings:
    - {cause: etcd-quorum-lost, node: cp2, fixedBy: command}
    - {cause: etcd-quorum-lost, node: cp3, fixedBy: command}
