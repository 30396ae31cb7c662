name: stale-state-certificates
summary: The new worker still has another cluster's certificates.
faults:
  - when: before-join
    script:
      node: worker1
      inject: |
        mkdir -p /etc/kubernetes/pki; cd /etc/kubernetes/pki
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kubernetes -keyout /dev/null -out ca.crt
      prove: test -s /etc/kubernetes/pki/ca.crt
      lift: rm -rf /etc/kubernetes/pki
expect:
  log: ca.crt already exists
  findings:
    - {cause: stale-state, node: worker1, says: another cluster, fixedBy: command}
