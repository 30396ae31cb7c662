name: roles-missing
summary: The only node is registered with just the etcd role, so the installer waits for ever.
fidelity: emulated
cluster: {workers: 0, controlPlane: units}
faults:
  - when: before-init
    withholdRoles: {node: cp1, roles: [controlplane, worker]}
stalls: [roles]
expect:
  log: waiting for at least one control plane
  findings:
    - {cause: roles-missing, fixedBy: lifted}
