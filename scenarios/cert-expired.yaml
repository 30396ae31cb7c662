name: cert-expired
summary: The API server's certificate has expired, so the new worker does not trust it.
faults:
  - when: before-join
    script:
      node: cp1
      inject: |
        cd /etc/kubernetes/pki; cp apiserver.crt /root/
        echo "subjectAltName=$(openssl x509 -in apiserver.crt -noout -ext subjectAltName | sed '1d; s/IP Address/IP/g')" >/root/names; echo extendedKeyUsage=serverAuth >>/root/names
        openssl req -new -key apiserver.key -subj /CN=kube-apiserver | openssl x509 -req -extfile /root/names -CA ca.crt -CAkey ca.key -days -1 -out new.crt; mv new.crt apiserver.crt
      prove: until curl --cacert /etc/kubernetes/pki/ca.crt https://cp1:6443/ 2>&1 | grep -q expired; do sleep 0.05; done
      lift: cp /root/apiserver.crt /etc/kubernetes/pki/
stalls: [discovery]
expect:
  log: certificate has expired
  findings:
    - {cause: cert-expired, node: cp1, fixedBy: command}
