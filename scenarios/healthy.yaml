name: healthy
summary: Nothing is wrong. Two nodes become Ready, a pod runs, and the detectors are silent.
cluster: {controlPlanes: 1, workers: 1}
expect:
  log: Pod \S+ is Running on worker1
