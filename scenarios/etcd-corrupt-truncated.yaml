name: etcd-corrupt-truncated
summary: etcd's database has lost its end, as after a copy onto a full disk.
cluster: {workers: 0, controlPlane: units}
faults:
  - when: running
    script:
      node: cp1
      inject: |
        systemctl kill --signal KILL etcd; systemctl stop etcd
        cp -a /var/lib/etcd /root/etcd
        truncate --size 9000 /var/lib/etcd/member/snap/db
        systemctl start etcd
      prove: until [ "$(systemctl show -P NRestarts etcd)" -gt 0 ]; do sleep 0.05; done
      lift: |
        systemctl stop etcd
        rm -r /var/lib/etcd; mv /root/etcd /var/lib/etcd
        systemctl start etcd; pkill -KILL -x kube-apiserver || true
stalls: [nodes]
expect:
  findings:
    - {cause: etcd-corrupt, node: cp1, says: cut short, fixedBy: lifted}
