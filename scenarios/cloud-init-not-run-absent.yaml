name: cloud-init-not-run-absent
summary: The template has no cloud-init.
cluster: {workers: 1, cloudInit: true}
faults:
  - when: before-boot
    script:
      node: worker1
      inject: mv /usr/bin/cloud-init /root/
      prove: |
        ! id docker
      lift: |
        mv /root/cloud-init /usr/bin/
        cloud-init clean; cloud-init init --local; cloud-init init
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  findings:
    - {cause: cloud-init-not-run, node: worker1, says: not installed, fixedBy: lifted}
