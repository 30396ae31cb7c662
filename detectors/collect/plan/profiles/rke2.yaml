base: rke2
etcdFolder: /var/lib/rancher/rke2/server/db/etcd
syncMillis: 10
minimum:
  etcd: {cpus: 2, memoryMiB: 3500}
  controlplane: {cpus: 2, memoryMiB: 3500}
  worker: {cpus: 1, memoryMiB: 1700}
ports:
  - {port: 6443, to: [controlplane], for: the API server}
  - {port: 9345, to: [controlplane, etcd], for: the RKE2 supervisor}
  - {port: 2379, from: [controlplane, etcd], to: [etcd], for: etcd}
  - {port: 2380, from: [etcd], to: [etcd], for: etcd's peer port}
  - {port: 2381, from: [controlplane, etcd], to: [etcd], for: etcd's metrics}
  - {port: 10250, for: the kubelet}
  - {port: 8472, protocol: udp, for: the pod network's tunnel}
