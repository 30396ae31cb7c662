name: healthy-static-pods
summary: Nothing is wrong with a control plane that a whole kubeadm init runs as static pods.
cluster: {controlPlanes: 1, workers: 1, controlPlane: static-pods}
expect:
  log: Pod \S+ is Running on worker1
