name: proxy-misconfigured-kubelet
summary: The kubelet's unit has a proxy and no NO_PROXY, so it never gets its certificate.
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
      inject: echo HTTPS_PROXY=http://operator:3128 >/etc/default/kubelet
      prove: |
        ! curl -k --proxy http://operator:3128 https://cp1:6443/
      lift: rm /etc/default/kubelet
stalls: [bootstrap, kubelet, api-call]
expect:
  log: kubeadm join failed
  findings:
    - {cause: proxy-misconfigured, node: worker1, fixedBy: command}
