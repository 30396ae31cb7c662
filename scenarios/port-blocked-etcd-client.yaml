name: port-blocked-etcd-client
summary: A firewall on the etcd node drops port 2379, so the API server on another node never gets ready.
cluster:
  nodes:
    - {name: cp1, roles: [controlplane, worker]}
    - {name: etcd1, roles: [etcd]}
faults:
  - when: before-init
    blockPort: {node: etcd1, port: 2379, from: cp1, action: reject, firewall: nftables}
stalls: [api-server]
expect:
  log: timed out waiting for the API server
  findings:
    - {cause: port-blocked, node: etcd1, fixedBy: command}
