name: limits-exhausted-tasks
summary: The kubelet's unit may have too few threads for it to run.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        mkdir /etc/systemd/system/kubelet.service.d
        printf '[Service]\nTasksMax=3\n' >/etc/systemd/system/kubelet.service.d/hardening.conf; systemctl daemon-reload
      prove: |
        [ "$(systemctl show -P TasksMax kubelet)" = 3 ]
      lift: rm /etc/systemd/system/kubelet.service.d/hardening.conf; systemctl daemon-reload
stalls: [kubelet]
expect:
  log: pthread_create failed|failed to create new OS thread
  findings:
    - {cause: limits-exhausted, node: worker1, fixedBy: command}
