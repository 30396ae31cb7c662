name: healthy-three-members
summary: Three control planes, each with an etcd member, and no fault.
cluster: {controlPlanes: 3, workers: 0}
