name: wrong-address
summary: A stale line in /etc/hosts sends the new worker to the wrong machine.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        cp1=$(getent hosts cp1 | cut -d" " -f1)
        cp /etc/hosts /root/hosts; sed "s/^$cp1 /${cp1%.*}.250 /" /root/hosts >/etc/hosts
      prove: getent hosts cp1 | grep -F .250
      lift: cat /root/hosts >/etc/hosts
stalls: [discovery]
expect:
  log: couldn't validate the identity
  findings:
    - {cause: wrong-address, node: worker1, fixedBy: command}
