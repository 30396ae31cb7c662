name: cert-san-missing
summary: The API server's certificate lacks the name by which nodes dial it.
faults:
  - when: before-join
    script:
      node: cp1
      inject: |
        echo "subjectAltName=DNS:kubernetes,IP:$(getent hosts cp1 | cut -d" " -f1)" >/root/names; echo extendedKeyUsage=serverAuth >>/root/names
        cd /etc/kubernetes/pki; cp apiserver.crt /root/
        openssl req -new -key apiserver.key -subj /CN=kube-apiserver | openssl x509 -req -CA ca.crt -CAkey ca.key -days 365 -extfile /root/names -out new.crt; mv new.crt apiserver.crt
      prove: until curl --cacert /etc/kubernetes/pki/ca.crt https://cp1:6443/ 2>&1 | grep -q 'subject name'; do sleep 0.05; done
      lift: cp /root/apiserver.crt /etc/kubernetes/pki/
stalls: [discovery]
expect:
  log: not cp1
  findings:
    - {cause: cert-san-missing, node: cp1, fixedBy: command}
