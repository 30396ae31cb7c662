name: runtime-down
summary: containerd is masked on the new worker.
faults:
  - when: before-join
    stopService: {node: worker1, unit: containerd, how: mask}
stalls: [kubelet]
expect:
  log: containerd.sock
  findings:
    - {cause: runtime-down, node: worker1, fixedBy: command}
