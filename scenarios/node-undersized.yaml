name: node-undersized
summary: The new worker has less memory than its kubelet must set aside.
faults:
  - when: before-join
    script:
      node: worker1
      inject: sed -E 's/^(Mem[A-Za-z]*:).*/\1 92160 kB/' /proc/meminfo >/run/kernel/meminfo; mount --bind /run/kernel/meminfo /proc/meminfo
      prove: free -m | grep -w 90
      lift: umount /proc/meminfo; systemctl restart kubelet
stalls: [kubelet, bootstrap, nodes, pod, api-call]
expect:
  log: invalid Node Allocatable configuration
  findings:
    - {cause: node-undersized, node: worker1, fixedBy: lifted}
