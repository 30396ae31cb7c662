name: ssh-unavailable-dark
summary: The new node answers nothing at all, which from outside settles no cause.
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
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  symptoms: [ssh-unavailable]
