name: dns-failure
summary: The new worker cannot resolve the control plane's name.
faults:
  - when: before-join
    script:
      node: worker1
      inject: cp /etc/hosts /root/hosts; grep -vw cp1 /root/hosts >/etc/hosts
      prove: |
        ! getent hosts cp1
      lift: cat /root/hosts >/etc/hosts
stalls: [discovery]
expect:
  log: lookup cp1
  findings:
    - {cause: dns-failure, node: worker1, fixedBy: command}
