name: etcd-corrupt
summary: The start of etcd's database is overwritten, so etcd cannot open it.
cluster: {workers: 0, controlPlane: units}
faults:
  - when: running
    script:
      node: cp1
      inject: |
        systemctl kill --signal KILL etcd; systemctl stop etcd
        cp -a /var/lib/etcd /root/etcd
        dd if=/dev/urandom of=/var/lib/etcd/member/snap/db bs=4k count=4 conv=notrunc
        systemctl start etcd
      prove: until [ "$(systemctl show -P NRestarts etcd)" -gt 0 ]; do sleep 0.05; done
      lift: |
        systemctl stop etcd
        rm -r /var/lib/etcd; mv /root/etcd /var/lib/etcd
        systemctl start etcd; pkill -KILL -x kube-apiserver || true
stalls: [nodes]
expect:
  log: invalid database
  findings:
    - {cause: etcd-corrupt, node: cp1, fixedBy: lifted}
