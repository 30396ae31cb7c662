name: mtu-mismatch
summary: The path to the new worker silently drops packets of more than 1200 bytes.
faults:
  - when: before-join
    script:
      node: cp1
      inject: ethtool -K eth0 tso off gso off
      prove: |
        ethtool -k eth0 | grep -x "tcp-segmentation-offload: off"
      lift: ethtool -K eth0 tso on gso on
  - when: before-join
    script:
      node: worker1
      inject: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        nft "add table netdev path; add chain netdev path in { type filter hook ingress device eth0 priority 0; }"
        nft add rule netdev path in ip saddr $cp1 ip length gt 1200 drop
      prove: ping -c 1 cp1 && ! ping -c 1 -W 0.2 -s 1400 cp1
      lift: nft delete table netdev path
stalls: [discovery]
expect:
  log: couldn't validate the identity
  findings:
    - {cause: mtu-mismatch, node: worker1, says: 1200, fixedBy: command}
