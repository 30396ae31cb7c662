name: join-token-invalid
summary: The join token has been deleted from the cluster.
faults:
  - when: before-join
    script:
      node: cp1
      inject: |
        export KUBECONFIG=/etc/kubernetes/super-admin.conf
        kubectl -n kube-system get secrets --field-selector type=bootstrap.kubernetes.io/token -o yaml >/root/tokens.yaml
        kubectl delete -f /root/tokens.yaml
      prove: |
        export KUBECONFIG=/etc/kubernetes/super-admin.conf
        until ! kubectl -n kube-public get configmap cluster-info -o yaml | grep -q jws-; do sleep 0.05; done
      lift: |
        export KUBECONFIG=/etc/kubernetes/super-admin.conf
        grep -v resourceVersion /root/tokens.yaml | kubectl create -f -
        until kubectl -n kube-public get configmap cluster-info -o yaml | grep -q jws-; do sleep 0.05; done
stalls: [discovery]
expect:
  log: could not find a JWS signature
  findings:
    - {cause: join-token-invalid, node: cp1, fixedBy: lifted}
