name: kernel-prerequisite
summary: The machine that is to be the control plane does not forward packets, so kubeadm's preflight refuses it.
cluster: {workers: 0}
faults:
  - when: before-init
    script:
      node: cp1
      inject: sysctl -w net.ipv4.ip_forward=0
      prove: grep -x 0 /proc/sys/net/ipv4/ip_forward
      lift: sysctl -w net.ipv4.ip_forward=1
expect:
  log: ip_forward contents are not set to 1
  findings:
    - {cause: kernel-prerequisite, node: cp1, fixedBy: command}
