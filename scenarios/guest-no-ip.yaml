name: guest-no-ip
summary: The new virtual machine's adapter is not connected, so it gets no address.
cloud: {provider: vsphere}
withhold: [ssh]
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        ip address save dev eth0 >/run/addresses; ip route save >/run/routes
        ip address flush dev eth0; ip link set eth0 down
      prove: |
        [ -z "$(ip -o -4 address show eth0)" ]
      lift: ip link set eth0 up; ip address restore </run/addresses || true; ip route restore </run/routes
expect:
  log: Waiting for VMware Tools
  findings:
    - {cause: guest-no-ip, node: worker1, fixedBy: lifted}
