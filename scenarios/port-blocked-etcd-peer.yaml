name: port-blocked-etcd-peer
summary: A firewall drops port 2380 of one etcd member, so its peers cannot reach it.
cluster: {controlPlanes: 3, workers: 0}
faults:
  - when: provisioned
    blockPort: {node: cp2, port: 2380}
expect:
  findings:
    - {cause: port-blocked, node: cp2, fixedBy: command}
