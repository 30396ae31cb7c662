name: healthy-slow-scale-up
summary: A pod waits for a node that is on its way.
cluster: {workers: 0}
cloud:
  provider: gcp
  groups:
    - {name: web, size: 1, max: 2, cpus: 2}
faults:
  - when: provisioned
    script:
      node: operator
      inject: |
        kubectl run filler --image images.internal/pause:1 --overrides '{"spec": {"containers": [{"name": "filler", "image": "images.internal/pause:1", "resources": {"requests": {"cpu": "1"}}}]}}'
        kubectl wait --for condition=PodScheduled pod/filler
      prove: kubectl get pod/filler
      lift: kubectl delete --wait=false pod/filler
  - when: provisioned
    pendingPod: {name: report, cpu: 1500m}
  - when: provisioned
    growGroup: {group: web, size: 2}
