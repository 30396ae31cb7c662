name: route-missing
summary: The new worker has an unreachable route to the control plane.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        ip route add unreachable $cp1
      prove: |
        ! ping -c 1 cp1
      lift: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        ip route delete $cp1 || true
stalls: [discovery]
expect:
  log: no route to host
  findings:
    - {cause: route-missing, node: worker1, fixedBy: command}
