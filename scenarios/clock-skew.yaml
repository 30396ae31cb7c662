name: clock-skew
summary: A new worker's clock is three hours behind. Replayed, since a lab's nodes share the host's clock.
replay:
  broken: [replays/clock-skew.log]
  mended: [replays/clock-skew-mended.log]
expect:
  findings:
    - {cause: clock-skew}
