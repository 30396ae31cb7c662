name: sshd-down
summary: The new node's sshd does not run, so the provisioner gives up waiting for SSH.
cluster: {controlPlanes: 1, workers: 1}
faults:
  - when: before-boot
    stopService: {node: worker1, unit: ssh}
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  findings:
    - {cause: sshd-down, node: worker1, fixedBy: command}
