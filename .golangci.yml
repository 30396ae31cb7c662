version: "2"
run:
  build-tags: [bench]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    depguard:
      rules:
        detectors-know-no-lab:
          files: ["**/detectors/**"]
          deny:
            - pkg: github.com/falterlab/falter/harness
              desc: a detector must not know the lab
            - pkg: github.com/falterlab/falter/scenarios
              desc: a detector must not know the scenarios
        detectors-are-pure:
          files: ["**/detectors/*.go", "!$test"]
          deny:
            - pkg: os
              desc: a detector does no I/O; collect the fact as evidence
            - pkg: net/http
              desc: a detector does no I/O; collect the fact as evidence
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [revive], text: dot-imports}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
