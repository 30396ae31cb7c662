name: cloud-init-not-run
summary: cloud-init is disabled in the template, so the provisioner's user is never made.
cluster: {workers: 1, cloudInit: true}
faults:
  - when: before-boot
    script:
      node: worker1
      inject: touch /etc/cloud/cloud-init.disabled
      prove: |
        ! id docker
      lift: |
        rm -f /etc/cloud/cloud-init.disabled
        cloud-init clean; cloud-init init --local; cloud-init init
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  findings:
    - {cause: cloud-init-not-run, node: worker1, says: cloud-init.disabled, fixedBy: command}
