name: port-in-use
summary: Another service holds the kubelet's port on the new worker.
faults:
  - when: before-join
    script:
      node: worker1
      inject: systemd-run --unit metrics-relay --property Restart=always socat TCP-LISTEN:10250,fork,reuseaddr /dev/null
      prove: until ss -ltn | grep -q :10250; do sleep 0.05; done
      lift: systemctl stop metrics-relay || true
expect:
  log: Port 10250 is in use
  findings:
    - {cause: port-in-use, node: worker1, says: socat, fixedBy: command}
