name: port-in-use-api
summary: Another service holds port 6443 on the machine that is to be the control plane.
cluster: {workers: 0}
faults:
  - when: before-init
    script:
      node: cp1
      inject: systemd-run --unit metrics-relay --property Restart=always socat TCP-LISTEN:6443,fork,reuseaddr /dev/null
      prove: until ss -ltn | grep -q :6443; do sleep 0.05; done
      lift: systemctl stop metrics-relay || true
expect:
  log: Port 6443 is in use
  findings:
    - {cause: port-in-use, node: cp1, fixedBy: command}
