package evidence

import (
	"net/netip"
	"time"
)

var (
	// HostEtcd is set on a host that runs an etcd member, or is set up to.
	HostEtcd = newFact[Etcd]("etcd")
	// HostEtcdSync is falter's own measurement of etcd's disk.
	HostEtcdSync = newFact[SyncProbe]("etcdSync")
	// HostEtcdLoad is how a running etcd fares.
	HostEtcdLoad = newFact[EtcdLoad]("etcdLoad")
	// HostEtcdPeers is the requests from a member's host to each member's peer port, its own included.
	HostEtcdPeers = newFact[[]PeerTrips]("etcdPeers")
	// HostEtcdDamage says what is wrong with the files of a member, or nothing.
	HostEtcdDamage = newFact[string]("etcdDamage")
)

// Etcd is one member, be it a unit, a static pod, a container or a part of k3s.
type Etcd struct {
	// PID is 0 when it does not run.
	PID int `json:"pid,omitempty"`
	// Isolated is set when it has a network namespace of its own.
	Isolated bool `json:"isolated,omitempty"`
	// Settings are by flag name, whether they came from flags, the environment or a file.
	// Paths are as etcd sees them.
	Settings map[string]string `json:"settings,omitempty"`
}

// SyncProbe is a series of small writes to a temporary file, as etcd's log makes them.
type SyncProbe struct {
	// Folder is as etcd sees it.
	Folder string `json:"folder"`
	// Synced times the writes that were followed by fdatasync, and Unsynced those that were not.
	Synced   []time.Duration `json:"synced,omitempty"`
	Unsynced []time.Duration `json:"unsynced,omitempty"`
	// Pending is how long the last write had been waiting for the disk when the probe's time ran out.
	Pending time.Duration `json:"pending,omitempty"`
}

// EtcdLoad is a running member's own figures, and the limits that its cgroup sets.
type EtcdLoad struct {
	// Metrics are by series as etcd prints them, labels included. They count from etcd's start.
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Reads times the health checks that succeeded, each a read through the quorum.
	Reads []time.Duration `json:"reads,omitempty"`
	// Unhealthy is why a health check failed, in etcd's words where it gave any.
	Unhealthy string `json:"unhealthy,omitempty"`
	// Ran and Waited are how long etcd's threads had a CPU, and queued for one, during the requests.
	Ran    time.Duration `json:"ran,omitempty"`
	Waited time.Duration `json:"waited,omitempty"`
	// Cgroups are etcd's cgroup and its ancestors, where they limit CPU or I/O.
	Cgroups []CgroupLimit `json:"cgroups,omitempty"`
}

// CgroupLimit is a cgroup that limits CPU or I/O.
type CgroupLimit struct {
	Path string `json:"path"`
	// CPUs is the quota in cores, or 0 for none.
	CPUs float64 `json:"cpus,omitempty"`
	// Before and After are read around the requests to etcd.
	Before Throttling `json:"before,omitzero"`
	After  Throttling `json:"after,omitzero"`
	// IO holds each I/O limit as "file: line".
	IO []string `json:"io,omitempty"`
}

// Throttling is a cgroup's cpu.stat.
type Throttling struct {
	Periods   int64         `json:"periods"`
	Throttled int64         `json:"throttled"`
	Time      time.Duration `json:"time"`
}

// PeerTrips is a few requests over one connection, each timed without the connection's set-up.
type PeerTrips struct {
	To    netip.AddrPort  `json:"to"`
	Trips []time.Duration `json:"trips,omitempty"`
	// LostPercent is the share of pings that did not come back.
	LostPercent int `json:"lostPercent,omitempty"`
}
