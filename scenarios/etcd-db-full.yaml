name: etcd-db-full
summary: Old revisions fill etcd's quota, so it raises its alarm and refuses writes.
cluster: {workers: 0, controlPlane: units}
faults:
  - when: before-init
    script:
      node: cp1
      inject: |
        mkdir -p /etc/systemd/system/etcd.service.d
        printf '[Service]\nEnvironment=ETCD_QUOTA_BACKEND_BYTES=8000000\n' >/etc/systemd/system/etcd.service.d/quota.conf
      prove: test -s /etc/systemd/system/etcd.service.d/quota.conf
      lift: rm /etc/systemd/system/etcd.service.d/quota.conf
  - when: running
    script:
      node: cp1
      inject: |
        cd /etc/kubernetes/pki/etcd
        while head -c 900000 /dev/zero | etcdctl --cacert ca.crt --cert server.crt --key server.key put /report; do :; done
      prove: |
        cd /etc/kubernetes/pki/etcd
        etcdctl --cacert ca.crt --cert server.crt --key server.key alarm list | grep NOSPACE
      lift: |
        cd /etc/kubernetes/pki/etcd
        etcdctl --cacert ca.crt --cert server.crt --key server.key alarm disarm
stalls: [pod]
expect:
  log: database space exceeded
  findings:
    - {cause: etcd-db-full, node: cp1, fixedBy: command}
