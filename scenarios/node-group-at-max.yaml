name: node-group-at-max
summary: A pod would fit a new node, but its group is at its maximum.
cluster: {workers: 0}
cloud:
  provider: aws
  groups:
    - {name: web, size: 1, max: 1, cpus: 2}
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
expect:
  findings:
    - {cause: node-group-at-max, says: maximum of 1, fixedBy: lifted}
