name: disk-full-inodes
summary: The kubelet's file system has no inode left, so the join cannot write its files.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        mkdir -p /var/lib/kubelet; mount -t tmpfs -o nr_inodes=32 data /var/lib/kubelet
        seq 64 | sed s,^,/var/lib/kubelet/.cache, | xargs touch || true
      prove: |
        ! touch /var/lib/kubelet/probe
      lift: umount --lazy /var/lib/kubelet
expect:
  log: no space left on device
  findings:
    - {cause: disk-full, node: worker1, fixedBy: lifted}
