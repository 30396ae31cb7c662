name: etcd-corrupt-wal
summary: A part of etcd's write-ahead log is overwritten, so etcd cannot replay it.
cluster: {workers: 0, controlPlane: units}
faults:
  - when: running
    script:
      node: cp1
      inject: |
        systemctl kill --signal KILL etcd; systemctl stop etcd
        cp -a /var/lib/etcd /root/etcd
        dd if=/dev/urandom of="$(ls /var/lib/etcd/member/wal/*.wal | head -n 1)" bs=1 seek=2000 count=200 conv=notrunc
        systemctl start etcd
      prove: until [ "$(systemctl show -P NRestarts etcd)" -gt 0 ]; do sleep 0.05; done
      lift: |
        systemctl stop etcd
        rm -r /var/lib/etcd; mv /root/etcd /var/lib/etcd
        systemctl start etcd; pkill -KILL -x kube-apiserver || true
stalls: [nodes]
expect:
  log: crc mismatch|failed to read WAL|failed to recover|cannot fetch snapshot|walpb|proto
  findings:
    - {cause: etcd-corrupt, node: cp1, fixedBy: lifted}
