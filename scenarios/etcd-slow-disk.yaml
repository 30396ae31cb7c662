name: etcd-slow-disk
summary: Each sync in etcd's data folder takes 150 ms, so its requests take too long.
cluster: {controlPlanes: 1, workers: 1}
faults:
  - when: before-join
    slowDisk: {node: cp1, path: /var/lib/etcd, syncDelay: 150ms}
expect:
  log: took too long
  findings:
    - {cause: etcd-slow-disk, node: cp1, says: 10 ms, fixedBy: lifted}
