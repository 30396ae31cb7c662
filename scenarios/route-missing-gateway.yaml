name: route-missing-gateway
summary: The new worker routes to the control plane through a gateway that is not there.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        ip route add $cp1 via ${cp1%.*}.250
      prove: |
        ! ping -c 1 -W 0.2 cp1
      lift: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        ip route delete $cp1 || true
stalls: [discovery]
expect:
  log: couldn't validate the identity
  findings:
    - {cause: route-missing, node: worker1, says: does not answer, fixedBy: command}
