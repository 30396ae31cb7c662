name: selinux-denied
summary: SELinux keeps etcd's container from its data. Replayed, since a lab's nodes share the host's kernel.
replay:
  broken: [replays/selinux-denied.log]
  mended: [replays/selinux-denied-mended.log]
expect:
  findings:
    - {cause: selinux-denied, node: cp1}
