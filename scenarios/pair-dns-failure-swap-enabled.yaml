name: pair-dns-failure-swap-enabled
summary: One worker cannot resolve the control plane, and has swap on as well.
faults:
  - when: before-join
    script:
      node: worker1
      inject: cp /etc/hosts /root/hosts; grep -vw cp1 /root/hosts >/etc/hosts
      prove: |
        ! getent hosts cp1
      lift: cat /root/hosts >/etc/hosts
  - when: before-join
    script:
      node: worker1
      inject: printf '/swap.img\t\t\t\tfile\t\t2097148\t\t0\t\t-2\n' >>/run/kernel/swaps
      prove: grep swap.img /proc/swaps
      lift: header=$(head -n 1 /proc/swaps); echo "$header" >/run/kernel/swaps
stalls: [discovery]
expect:
  findings:
    - {cause: dns-failure, node: worker1, fixedBy: command}
    - {cause: swap-enabled, node: worker1, fixedBy: lifted}
