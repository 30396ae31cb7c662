name: cgroup-misconfigured-runtime
summary: containerd uses the systemd cgroup driver, and the kubelet does not.
faults:
  - when: running
    script:
      node: worker1
      inject: |
        cp /etc/containerd/config.toml /root/
        containerd config dump | sed 's/SystemdCgroup = false/SystemdCgroup = true/' >/root/new.toml; mv /root/new.toml /etc/containerd/config.toml
        systemctl restart containerd
      prove: containerd config dump | grep "SystemdCgroup = true"
      lift: cp /root/config.toml /etc/containerd/; systemctl restart containerd
stalls: [pod]
expect:
  findings:
    - {cause: cgroup-misconfigured, node: worker1, fixedBy: command}
