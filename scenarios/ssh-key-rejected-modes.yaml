name: ssh-key-rejected-modes
summary: The right key is in a file that anyone can write, so sshd ignores it.
faults:
  - when: before-boot
    script:
      node: worker1
      inject: chmod 777 /root/.ssh /root/.ssh/authorized_keys
      prove: |
        [ "$(stat -c %a /root/.ssh)" = 777 ]
      lift: chmod 700 /root/.ssh /root/.ssh/authorized_keys
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  findings:
    - {cause: ssh-key-rejected, node: worker1, fixedBy: command}
