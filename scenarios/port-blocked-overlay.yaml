name: port-blocked-overlay
summary: A firewall drops the UDP port of the pod network's VXLAN tunnel.
faults:
  - when: provisioned
    script:
      node: cp1
      inject: |
        ip link add flannel.1 type vxlan id 1 dstport 8472 dev eth0 remote $(getent hosts worker1 | cut -d" " -f1)
        ip address add 10.245.0.1/24 dev flannel.1; ip link set flannel.1 up
      prove: ip link show flannel.1
      lift: ip link delete flannel.1
  - when: provisioned
    script:
      node: worker1
      inject: |
        ip link add flannel.1 type vxlan id 1 dstport 8472 dev eth0 remote $(getent hosts cp1 | cut -d" " -f1)
        ip address add 10.245.0.2/24 dev flannel.1; ip link set flannel.1 up
      prove: ip link show flannel.1
      lift: ip link delete flannel.1
  - when: provisioned
    blockPort: {node: worker1, port: 8472, protocol: udp, from: cp1}
  - when: provisioned
    script:
      node: cp1
      inject: |
        true
      prove: |
        ! ping -c 1 -W 0.2 10.245.0.2
      lift: |
        true
expect:
  findings:
    - {cause: port-blocked, node: worker1, says: "8472", fixedBy: command}
