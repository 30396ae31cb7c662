name: kernel-prerequisite
summary: The new worker does not forward packets, so kubeadm's preflight refuses it.
faults:
  - when: before-join
    script:
      node: worker1
      inject: sysctl -w net.ipv4.ip_forward=0
      prove: grep -x 0 /proc/sys/net/ipv4/ip_forward
      lift: sysctl -w net.ipv4.ip_forward=1
expect:
  log: ip_forward contents are not set to 1
  findings:
    - {cause: kernel-prerequisite, node: worker1, fixedBy: command}
