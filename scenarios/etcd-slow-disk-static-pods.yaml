name: etcd-slow-disk-static-pods
summary: The disk of an etcd that runs as a static pod takes 150 ms for each sync.
cluster: {workers: 0, controlPlane: static-pods}
faults:
  - when: running
    slowDisk: {node: cp1, path: /var/lib/etcd, syncDelay: 150ms}
expect:
  log: took too long
  findings:
    - {cause: etcd-slow-disk, node: cp1, fixedBy: lifted}
