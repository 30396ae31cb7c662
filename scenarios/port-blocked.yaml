name: port-blocked
summary: A firewall on the control plane drops the API port, so the worker cannot join.
cluster: {controlPlanes: 1, workers: 1}
faults:
  - when: before-join
    blockPort: {node: cp1, port: 6443, protocol: tcp, from: worker1, action: drop}
stalls: [discovery]
expect:
  log: couldn't validate the identity
  findings:
    - {cause: port-blocked, node: cp1, says: "-j DROP", fixedBy: command}
