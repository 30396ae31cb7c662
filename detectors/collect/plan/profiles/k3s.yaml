base: k3s
etcdFolder: /var/lib/rancher/k3s/server/db/etcd
syncMillis: 10
minimum:
  etcd: {cpus: 2, memoryMiB: 1700}
  controlplane: {cpus: 2, memoryMiB: 1700}
  worker: {memoryMiB: 400}
ports:
  - {port: 6443, to: [controlplane], for: the API server}
  - {port: 2379, from: [controlplane, etcd], to: [etcd], for: etcd}
  - {port: 2380, from: [etcd], to: [etcd], for: etcd's peer port}
  - {port: 10250, for: the kubelet}
  - {port: 8472, protocol: udp, for: the pod network's tunnel}
