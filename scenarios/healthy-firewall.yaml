name: healthy-firewall
summary: A firewall that drops by default, and lets through what the cluster needs.
faults:
  - when: before-init
    script:
      node: cp1
      inject: |
        iptables -A INPUT -i lo -j ACCEPT
        iptables -A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
        iptables -A INPUT -p tcp -m multiport --dports 22,6443 -j ACCEPT
        iptables -P INPUT DROP
      prove: iptables -S | grep -x -- "-P INPUT DROP"
      lift: iptables -P INPUT ACCEPT
  - when: before-init
    script:
      node: worker1
      inject: |
        iptables -A INPUT -i lo -j ACCEPT
        iptables -A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
        iptables -A INPUT -p tcp -m multiport --dports 22,10250 -j ACCEPT
        iptables -P INPUT DROP
      prove: iptables -S | grep -x -- "-P INPUT DROP"
      lift: iptables -P INPUT ACCEPT
