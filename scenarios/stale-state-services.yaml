name: stale-state-services
summary: An earlier install's service keeps coming back, and holds the kubelet's port.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        mkdir -p /var/lib/rancher/k3s/agent; touch /var/lib/rancher/k3s/agent/kubelet.kubeconfig
        cp /usr/bin/socat /usr/local/bin/k3s
        printf '[Service]\nExecStart=/usr/local/bin/k3s TCP-LISTEN:10250,fork,reuseaddr /dev/null\nRestart=always\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/k3s-agent.service
        systemctl enable --now k3s-agent
      prove: until ss -ltn | grep -q :10250; do sleep 0.05; done
      lift: systemctl disable --now k3s-agent
expect:
  log: Port 10250 is in use
  findings:
    - {cause: stale-state, node: worker1, says: k3s-agent, fixedBy: command}
