name: port-blocked-ssh
summary: The new node's firewall drops port 22.
faults:
  - when: before-join
    blockPort: {node: worker1, port: 22}
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  findings:
    - {cause: port-blocked, node: worker1, fixedBy: command}
