name: healthy-slow-boot
summary: A worker's container runtime is slow to start, and its kubelet waits for it.
faults:
  - when: provisioned
    script:
      node: worker1
      inject: |
        printf '[Service]\nExecStartPre=/bin/sh -c "read _ </run/disk-ready"\n' >/etc/systemd/system/containerd.service.d/wait.conf
        mkfifo /run/disk-ready; systemctl daemon-reload; systemctl stop kubelet containerd; systemctl start --no-block containerd kubelet
      prove: until [ "$(systemctl is-active containerd)" = activating ]; do sleep 0.05; done
      lift: echo >/run/disk-ready
