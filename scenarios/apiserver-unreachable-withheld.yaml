name: apiserver-unreachable-withheld
summary: A blocked API port, with nothing but the provisioner's log to go by.
withhold: [ssh, kubeconfig]
faults:
  - when: before-join
    blockPort: {node: cp1, port: 6443, from: worker1}
stalls: [discovery]
expect:
  log: couldn't validate the identity
  symptoms: [apiserver-unreachable]
