name: Set up falter
description: Installs the system packages, and builds falter and the node image as root.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with: {go-version-file: go.mod}
    - shell: bash
      run: |
        # The runner is thrown away, and Ubuntu's AppArmor would deny the nodes their user namespaces.
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 fs.inotify.max_user_instances=1024
        sudo env PATH="$PATH" GOFLAGS=-buildvcs=false make setup
