name: ip-conflict
summary: The new worker also has the control plane's address, so it dials itself.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        ip address add $cp1/32 dev eth0
      prove: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        ip route get $cp1 | grep ^local
      lift: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        ip address delete $cp1/32 dev eth0 || true
stalls: [discovery]
expect:
  log: couldn't validate the identity
  findings:
    - {cause: ip-conflict, node: worker1, fixedBy: command}
