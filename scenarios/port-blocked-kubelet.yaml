name: port-blocked-kubelet
summary: The worker's firewall rejects port 10250, so the API server cannot read a pod's log.
faults:
  - when: running
    blockPort: {node: worker1, port: 10250, action: reject}
stalls: [pod]
expect:
  log: 10250
  findings:
    - {cause: port-blocked, node: worker1, fixedBy: command}
