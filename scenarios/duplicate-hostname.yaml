name: duplicate-hostname
summary: The new worker was cloned from the control plane, and has its name.
faults:
  - when: before-join
    script:
      node: worker1
      inject: hostname cp1
      prove: |
        [ "$(hostname)" = cp1 ]
      lift: hostname worker1
expect:
  log: a Node with name "cp1"
  findings:
    - {cause: duplicate-hostname, node: worker1, fixedBy: command}
