name: cloud-init-not-run-vsphere
summary: VMware Tools are up and the ISO is mounted, but cloud-init never runs. Only vSphere can be asked.
cluster: {workers: 1, cloudInit: true}
cloud: {provider: vsphere}
withhold: [ssh]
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
    - {cause: cloud-init-not-run, node: worker1, says: user-data.iso, fixedBy: lifted}
