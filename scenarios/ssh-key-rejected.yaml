name: ssh-key-rejected
summary: The new node has another key than the provisioner's.
faults:
  - when: before-boot
    script:
      node: worker1
      inject: |
        cp /root/.ssh/authorized_keys /root/keys
        ssh-keygen -q -t ed25519 -N '' -f /root/other; cp /root/other.pub /root/.ssh/authorized_keys
      prove: |
        ! cmp /root/keys /root/.ssh/authorized_keys
      lift: cp /root/keys /root/.ssh/authorized_keys
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  findings:
    - {cause: ssh-key-rejected, node: worker1, fixedBy: command}
