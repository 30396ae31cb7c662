name: disk-full
summary: etcd's volume has no room for its log, so etcd cannot start.
cluster: {workers: 0}
faults:
  - when: before-init
    script:
      node: cp1
      inject: mkdir -p /var/lib/etcd; mount -t tmpfs -o size=16m data /var/lib/etcd
      prove: |
        ! fallocate -l 64M /var/lib/etcd/probe && rm -f /var/lib/etcd/probe
      lift: umount --lazy /var/lib/etcd
expect:
  log: no space left on device
  findings:
    - {cause: disk-full, node: cp1, fixedBy: lifted}
