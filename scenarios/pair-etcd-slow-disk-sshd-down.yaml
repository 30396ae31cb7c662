name: pair-etcd-slow-disk-sshd-down
summary: etcd's disk is slow, and the new worker's sshd does not run.
faults:
  - when: before-join
    slowDisk: {node: cp1, path: /var/lib/etcd, syncDelay: 100ms}
  - when: before-join
    stopService: {node: worker1, unit: ssh}
stalls: [ssh]
expect:
  findings:
    - {cause: etcd-slow-disk, node: cp1, fixedBy: lifted}
    - {cause: sshd-down, node: worker1, fixedBy: command}
