name: ssh-key-rejected-user
summary: cloud-init makes another user than the one that the provisioner logs in as.
cluster: {workers: 1, cloudInit: true}
faults:
  - when: before-boot
    script:
      node: worker1
      inject: |
        sed -i 's/name: docker/name: ubuntu/' /var/lib/cloud/seed/nocloud/user-data
      prove: id ubuntu && ! id docker
      lift: |
        sed -i 's/name: ubuntu/name: docker/' /var/lib/cloud/seed/nocloud/user-data
        cloud-init clean; cloud-init init --local; cloud-init init
stalls: [ssh]
expect:
  log: Too many retries waiting for SSH
  findings:
    - {cause: ssh-key-rejected, node: worker1, says: no user docker, fixedBy: lifted}
