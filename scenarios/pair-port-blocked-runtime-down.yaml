name: pair-port-blocked-runtime-down
summary: The API port is blocked on the control plane, and the worker's runtime is down.
faults:
  - when: before-join
    blockPort: {node: cp1, port: 6443, from: worker1, action: reject}
  - when: before-join
    stopService: {node: worker1, unit: containerd, how: mask}
stalls: [discovery]
expect:
  findings:
    - {cause: port-blocked, node: cp1, fixedBy: command}
    - {cause: runtime-down, node: worker1, fixedBy: command}
