<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="falter run" tests="6" failures="1" errors="1" skipped="1" time="66.800">
    <testcase name="healthy" classname="falter.sandbox" time="10.200"></testcase>
    <testcase name="port-blocked" classname="falter.sandbox" time="16.300"></testcase>
    <testcase name="etcd-slow-disk #1" classname="falter.sandbox" time="19.600"></testcase>
    <testcase name="etcd-slow-disk #2" classname="falter.sandbox" time="17.700">
      <failure message="expected etcd-slow-disk on cp1"><![CDATA[expected etcd-slow-disk on cp1
found etcd-cpu-starved on cp1
injected:  etcd-slow-disk on cp1
evidence:  reports/etcd-slow-disk-2
reproduce: falter run etcd-slow-disk]]></failure>
    </testcase>
    <testcase name="sshd-down" classname="falter.sandbox" time="3.000">
      <error message="worker1 did not boot"><![CDATA[worker1 did not boot
reproduce: falter run sshd-down]]></error>
    </testcase>
    <testcase name="iam-disabled" classname="falter.sandbox" time="0.000">
      <skipped message="this backend cannot add nodes"><![CDATA[this backend cannot add nodes]]></skipped>
    </testcase>
  </testsuite>
</testsuites>
