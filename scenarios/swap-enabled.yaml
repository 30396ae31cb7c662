name: swap-enabled
summary: The new worker has swap on, so its kubelet refuses to start.
faults:
  - when: before-join
    script:
      node: worker1
      inject: printf '/swap.img\t\t\t\tfile\t\t2097148\t\t0\t\t-2\n' >>/run/kernel/swaps
      prove: grep swap.img /proc/swaps
      lift: header=$(head -n 1 /proc/swaps); echo "$header" >/run/kernel/swaps
stalls: [kubelet]
expect:
  log: running with swap on is not supported
  findings:
    - {cause: swap-enabled, node: worker1, fixedBy: lifted}
