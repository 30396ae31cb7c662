name: cgroup-misconfigured
summary: The kubelet uses the systemd cgroup driver, and containerd does not.
faults:
  - when: running
    script:
      node: worker1
      inject: |
        sed -i 's/^cgroupDriver:.*/cgroupDriver: systemd/' /var/lib/kubelet/config.yaml; systemctl restart kubelet
      prove: |
        grep -x "cgroupDriver: systemd" /var/lib/kubelet/config.yaml
      lift: |
        sed -i 's/^cgroupDriver:.*/cgroupDriver: cgroupfs/' /var/lib/kubelet/config.yaml; systemctl restart kubelet
stalls: [pod]
expect:
  findings:
    - {cause: cgroup-misconfigured, node: worker1, fixedBy: command}
