name: kubelet-unhealthy-bad-flag
summary: The kubelet is given a flag that it does not know, which is no cause in the vocabulary.
faults:
  - when: before-join
    script:
      node: worker1
      inject: echo KUBELET_EXTRA_ARGS=--max-pod=10 >/etc/default/kubelet
      prove: |
        ! kubelet --max-pod=10
      lift: rm /etc/default/kubelet
stalls: [kubelet]
expect:
  log: unknown flag
  symptoms: [kubelet-unhealthy]
