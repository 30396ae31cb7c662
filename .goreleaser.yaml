version: 2
project_name: falter
builds:
  - main: ./cmd/falter
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{.Version}}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
archives:
  - files: [LICENSE, README.md, docs/*]
    format_overrides: [{goos: windows, formats: [zip]}]
nfpms:
  - formats: [deb]
    description: Names the cause of a failed Kubernetes provisioning
    maintainer: The falter authors
    license: Apache-2.0
    section: admin
    dependencies: [openssh-client]
    recommends: [runc, mmdebstrap, debian-archive-keyring]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/falter/copyright}
