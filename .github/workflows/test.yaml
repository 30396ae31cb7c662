name: test
on:
  push: {branches: [main]}
  pull_request:
permissions: {contents: read}
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - run: sudo env PATH="$PATH" GOFLAGS=-buildvcs=false .ci/run
  backend:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        backend: [sandbox, docker, kind]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - run: sudo bin/falter run --backend ${{ matrix.backend }} --report-dir out healthy etcd-slow-disk port-blocked iam-disabled sshd-down
      - if: failure()
        run: sudo chown -R "$USER" out
      - if: failure()
        uses: actions/upload-artifact@v4
        with: {name: "evidence-${{ matrix.backend }}", path: out}
