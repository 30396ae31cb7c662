name: etcd-cpu-starved
summary: etcd is held to 1% of a CPU, so its requests take too long on a healthy disk.
cluster: {workers: 0, controlPlane: units}
faults:
  - when: provisioned
    script:
      node: cp1
      inject: systemctl set-property etcd CPUQuota=1%
      prove: |
        cd /etc/kubernetes/pki/etcd
        until etcdctl --cacert ca.crt --cert server.crt --key server.key get --prefix / >/dev/null; journalctl -u etcd | grep -q 'took too long'; do sleep 0.05; done
      lift: systemctl set-property etcd CPUQuota=
expect:
  log: took too long
  findings:
    - {cause: etcd-cpu-starved, node: cp1, fixedBy: command}
