name: cni-missing-plugin
summary: The network's configuration names a plugin that is not installed, so no pod starts.
faults:
  - when: running
    script:
      node: worker1
      inject: mv /opt/cni/bin/bridge /root/
      prove: test ! -e /opt/cni/bin/bridge
      lift: mv /root/bridge /opt/cni/bin/
stalls: [pod]
expect:
  log: failed to find plugin
  findings:
    - {cause: cni-missing, node: worker1, says: bridge, fixedBy: lifted}
