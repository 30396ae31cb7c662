name: etcd-slow-disk-neighbour
summary: A backup keeps etcd's disk busy, so each of etcd's syncs waits its turn.
cluster: {workers: 0}
faults:
  - when: running
    slowDisk: {node: cp1, path: /var/lib/etcd, syncDelay: 5ms, shared: true}
expect:
  log: took too long
  findings:
    - {cause: etcd-slow-disk, node: cp1, fixedBy: lifted}
