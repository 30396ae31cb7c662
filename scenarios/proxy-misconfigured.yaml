name: proxy-misconfigured
summary: The new worker sends its requests for the API server to a proxy, which refuses them.
faults:
  - when: before-join
    script:
      node: operator
      inject: |
        printf 'Port 3128\nConnectPort 443\n' >/root/proxy.conf
        systemd-run --unit proxy tinyproxy -d -c /root/proxy.conf
      prove: until ss -ltn | grep -q :3128; do sleep 0.05; done
      lift: systemctl stop proxy
  - when: before-join
    script:
      node: worker1
      inject: echo HTTPS_PROXY=http://operator:3128 >>/etc/environment
      prove: |
        ! curl -k --proxy http://operator:3128 https://cp1:6443/
      lift: sed -i /_PROXY=/d /etc/environment
stalls: [discovery]
expect:
  log: couldn't validate the identity
  findings:
    - {cause: proxy-misconfigured, node: worker1, fixedBy: command}
