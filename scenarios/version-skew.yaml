name: version-skew
summary: The new worker's kubelet says that it is far older than the control plane.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        version=$(kubelet --version | cut -d' ' -f2)
        sed "s/$version/v1.19.${version##*.}/g" /usr/bin/kubelet >/usr/local/bin/kubelet; chmod +x /usr/local/bin/kubelet
      prove: kubelet --version | grep v1.19
      lift: rm /usr/local/bin/kubelet
expect:
  log: is lower than kubeadm can support
  findings:
    - {cause: version-skew, node: worker1, fixedBy: lifted}
