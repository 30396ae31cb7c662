name: wrong-address-node-ip
summary: The kubelet is told to advertise an address that its machine does not have.
faults:
  - when: provisioned
    script:
      node: worker1
      inject: echo KUBELET_EXTRA_ARGS=--node-ip=192.0.2.7 >/etc/default/kubelet; systemctl restart kubelet
      prove: until journalctl -u kubelet | grep -q 'not found in the host'; do sleep 0.05; done
      lift: rm /etc/default/kubelet; systemctl restart kubelet
expect:
  findings:
    - {cause: wrong-address, node: worker1, fixedBy: command}
