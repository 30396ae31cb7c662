name: registry-unreachable
summary: The registry that has the sandbox image is down, so no pod starts on the worker.
faults:
  - when: before-join
    script:
      node: cp1
      inject: |
        printf 'version: 0.1\nhttp: {addr: ":5000"}\nstorage: {filesystem: {rootdirectory: /var/lib/docker-registry}}\n' >/etc/docker/registry/config.yml
        systemctl start docker-registry
        until curl -sf http://cp1:5000/v2/; do sleep 0.05; done
        ctr --namespace k8s.io images push --plain-http cp1:5000/pause:1 images.internal/pause:1
        systemctl stop docker-registry
      prove: |
        ! curl http://cp1:5000/v2/
      lift: |
        systemctl start docker-registry
        until curl -sf http://cp1:5000/v2/; do sleep 0.05; done
  - when: before-join
    script:
      node: worker1
      inject: |
        mkdir -p /etc/containerd/certs.d/cp1:5000; echo '[host."http://cp1:5000"]' >/etc/containerd/certs.d/cp1:5000/hosts.toml
        sed -i s,images.internal/pause,cp1:5000/pause, /etc/containerd/config.toml; systemctl restart containerd
      prove: containerd config dump | grep cp1:5000
      lift: |
        true
stalls: [pod]
expect:
  log: failed to pull image
  findings:
    - {cause: registry-unreachable, node: worker1, fixedBy: lifted}
