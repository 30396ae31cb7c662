name: healthy-restarted
summary: The runtime and the kubelet have just been restarted.
faults:
  - when: running
    script:
      node: worker1
      inject: systemctl restart containerd kubelet
      prove: journalctl -u kubelet | grep Stopped
      lift: |
        true
