# Runs a suite as one shard for each pod. docs/running.md says how to use it, and how to merge the results.
apiVersion: batch/v1
kind: Job
metadata:
  name: falter
spec:
  completionMode: Indexed
  completions: 2 # keep SHARDS the same
  parallelism: 2
  backoffLimitPerIndex: 0 # a failed scenario is a result, and is not tried again
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: falter
          image: busybox:1 # any image with a shell
          imagePullPolicy: IfNotPresent
          env:
            - {name: SHARDS, value: "2"}
          command: [sh, -c, 'exec falter run --shard "$$((JOB_COMPLETION_INDEX + 1))/$SHARDS" --output json "$@" 2>/dev/termination-log', sh]
          args: [--fidelity, replayed]
          volumeMounts:
            - {name: falter, mountPath: /bin/falter, readOnly: true}
      volumes:
        - name: falter
          hostPath: {path: /usr/local/bin/falter, type: File}
