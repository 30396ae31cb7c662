name: healthy-proxy
summary: A proxy is set, and NO_PROXY names the cluster's servers.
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
      inject: printf 'HTTPS_PROXY=http://operator:3128\nNO_PROXY=cp1,localhost,10.0.0.0/8\n' | tee -a /etc/environment >/etc/default/kubelet
      prove: grep NO_PROXY /etc/environment
      lift: rm /etc/default/kubelet
