name: catalogue
on:
  schedule: [{cron: "17 3 * * *"}]
  workflow_dispatch:
permissions: {contents: read}
jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        kubernetes: [1.33.4, 1.34.3]
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - run: sudo scripts/build-image ${{ matrix.kubernetes }}
      - run: sudo bin/falter run --shard ${{ matrix.shard }}/4 --report-dir out
      - if: ${{ !cancelled() }}
        run: sudo chown -R "$USER" out
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.kubernetes }}-shard-${{ matrix.shard }}", path: out}
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        kubernetes: [1.33.4, 1.34.3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: actions/download-artifact@v4
        with: {pattern: "${{ matrix.kubernetes }}-shard-*", path: shards}
      - run: make build && bin/falter report shards -o markdown >>"$GITHUB_STEP_SUMMARY"
