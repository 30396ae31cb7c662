name: cloud-init-not-run-no-source
summary: The template allows cloud-init no data source that this machine has.
cluster: {workers: 1, cloudInit: true}
faults:
  - when: before-boot
    script:
      node: worker1
      inject: |
        echo 'datasource_list: [ConfigDrive, OpenNebula]' >/etc/cloud/cloud.cfg.d/99-installer.cfg
      prove: |
        ! id docker
      lift: |
        rm /etc/cloud/cloud.cfg.d/99-installer.cfg /run/cloud-init/cloud.cfg || true
        cloud-init clean; cloud-init init --local; cloud-init init
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  findings:
    - {cause: cloud-init-not-run, node: worker1, says: NoCloud, fixedBy: lifted}
