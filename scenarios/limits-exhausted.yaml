name: limits-exhausted
summary: The new worker has no inotify instance left, so its kubelet cannot start.
faults:
  - when: before-join
    script:
      node: worker1
      inject: sysctl -w user.max_inotify_instances=1
      prove: python3 -c 'import ctypes; assert ctypes.CDLL(None).inotify_init() < 0'
      lift: sysctl -w user.max_inotify_instances=8192
stalls: [kubelet]
expect:
  log: too many open files
  findings:
    - {cause: limits-exhausted, node: worker1, fixedBy: command}
