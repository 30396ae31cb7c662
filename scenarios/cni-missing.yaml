name: cni-missing
summary: The worker has no network plugin's configuration, so it is NotReady.
faults:
  - when: running
    script:
      node: worker1
      inject: mv /etc/cni/net.d /root/; mkdir /etc/cni/net.d; systemctl restart containerd kubelet
      prove: until journalctl -u kubelet | grep -q 'cni plugin not initialized'; do sleep 0.05; done
      lift: mv /root/net.d/* /etc/cni/net.d/; systemctl restart containerd kubelet
stalls: [nodes, pod]
expect:
  log: cni plugin not initialized
  findings:
    - {cause: cni-missing, node: worker1, fixedBy: lifted}
