name: stale-state
summary: An earlier install has left its etcd data, so kubeadm refuses to start a new cluster.
cluster: {workers: 0}
faults:
  - when: before-init
    script:
      node: cp1
      inject: |
        etcd --data-dir /var/lib/etcd --log-level fatal &
        until etcdctl --dial-timeout 100ms endpoint health 2>/dev/null; do sleep 0.05; done
        kill $!; wait
      prove: test -s /var/lib/etcd/member/snap/db
      lift: rm -rf /var/lib/etcd/member
expect:
  log: /var/lib/etcd is not empty
  findings:
    - {cause: stale-state, node: cp1, says: /var/lib/etcd/member, fixedBy: command}
