version: "2"
run:
  timeout: 8m
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gochecknoinits
    - gocognit
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    forbidigo:
      forbid:
        - pattern: ^os\.Exit$
          msg: return an error or an exit code; only main exits
        - pattern: ^fmt\.Print(f|ln)?$
          msg: write to the stream that was passed in
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        approve:
          files:
            - "**/cmd/approve/**"
            - "${base-path}/proposal/**"
            - "${base-path}/workspace/**"
            - "${base-path}/internal/**"
            - "!$test"
          deny:
            - pkg: net/http
              desc: approve talks to no model, and links all of these packages
            - pkg: os/exec
              desc: approve starts no process, and links all of these packages
            - pkg: github.com/ollama
              desc: approve talks to no model, and links all of these packages
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: (^|/)main(_test)?\.go$
        linters: [forbidigo]
        text: os\.Exit
      - path: _test\.go$
        linters: [gocognit]
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [countersign]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
