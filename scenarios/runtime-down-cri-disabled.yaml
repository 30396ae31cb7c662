name: runtime-down-cri-disabled
summary: containerd runs with its CRI plugin disabled, as Docker's package ships it.
faults:
  - when: before-join
    script:
      node: worker1
      inject: sed -i '/^disabled_plugins/a "io.containerd.grpc.v1.cri",' /etc/containerd/config.toml; systemctl restart containerd
      prove: |
        ! ctr plugins list | grep -w cri
      lift: sed -i '/^"io.containerd.grpc.v1.cri",/d' /etc/containerd/config.toml; systemctl restart containerd
stalls: [kubelet]
expect:
  log: unknown service runtime
  findings:
    - {cause: runtime-down, node: worker1, says: CRI, fixedBy: command}
