name: mtu-mismatch-ssh
summary: Large packets to a worker vanish, so that SSH connects and then hangs.
faults:
  - when: provisioned
    script:
      node: worker1
      inject: |
        nft "add table netdev path; add chain netdev path in { type filter hook ingress device eth0 priority 0; }"
        nft add rule netdev path in ip length gt 1000 drop
      prove: ping -c 1 cp1 && ! ping -c 1 -W 0.2 -s 1400 cp1
      lift: nft delete table netdev path
expect:
  findings:
    # After the command, recovery takes most of a minute.
    - {cause: mtu-mismatch, node: worker1, says: more than 1000 bytes, fixedBy: lifted}
