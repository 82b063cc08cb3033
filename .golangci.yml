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
        everything-below-main:
          files:
            - "**/cmd/agent/internal/**"
            - "!**/cmd/agent/internal/dev/**"
            - "!$test"
          deny:
            - pkg: countersign/cmd/agent/internal/console
              desc: only the commands draw and ask; other code sends events to package progress
            - pkg: countersign/cmd/agent/internal/dev
              desc: it is for tests and for fitting weights
        everything-below-fix:
          files:
            - "**/cmd/agent/internal/cause/**"
            - "**/cmd/agent/internal/engine/**"
            - "**/cmd/agent/internal/assist/**"
            - "**/cmd/agent/internal/locate/**"
            - "**/cmd/agent/internal/trial/**"
            - "**/cmd/agent/internal/draft/**"
            - "**/cmd/agent/internal/run/**"
            - "**/cmd/agent/internal/code/**"
            - "**/cmd/agent/internal/progress/**"
            - "**/cmd/agent/internal/console/**"
            - "!$test"
          deny:
            - pkg: countersign/cmd/agent/internal/fix
              desc: fix orders the steps, and no step calls back up
        engines:
          files:
            - "**/cmd/agent/internal/engine/**"
            - "**/cmd/agent/internal/assist/**"
            - "!$test"
          deny:
            - pkg: countersign/cmd/agent/internal/engine/
              desc: an engine stands alone, and only fix knows them all
        below-engines:
          files:
            - "**/cmd/agent/internal/cause/**"
            - "**/cmd/agent/internal/locate/**"
            - "**/cmd/agent/internal/trial/**"
            - "**/cmd/agent/internal/draft/**"
            - "**/cmd/agent/internal/run/**"
            - "**/cmd/agent/internal/code/**"
            - "!$test"
          deny:
            - pkg: countersign/cmd/agent/internal/engine
              desc: a draft is located, tried and run alike, whoever wrote it
            - pkg: countersign/cmd/agent/internal/assist
              desc: the same holds with no model
        below-locate:
          files:
            - "**/cmd/agent/internal/trial/**"
            - "**/cmd/agent/internal/draft/**"
            - "**/cmd/agent/internal/run/**"
            - "**/cmd/agent/internal/code/**"
            - "!$test"
          deny:
            - pkg: countersign/cmd/agent/internal/locate
              desc: a verdict must not depend on a guess about suspects
            - pkg: countersign/cmd/agent/internal/cause
              desc: nor on a guess about why the tests fail
        below-trial:
          files:
            - "**/cmd/agent/internal/draft/**"
            - "**/cmd/agent/internal/run/**"
            - "**/cmd/agent/internal/code/**"
            - "!$test"
          deny:
            - pkg: countersign/cmd/agent/internal/trial
              desc: only trial decides what may run, and what a run means
        below-draft:
          files:
            - "**/cmd/agent/internal/run/**"
            - "**/cmd/agent/internal/code/**"
            - "!$test"
          deny:
            - pkg: countersign/cmd/agent/internal/draft
              desc: runners and parsers take plain files and bytes
        verdict:
          files:
            - "**/cmd/agent/internal/trial/verdict/*.go"
            - "!$test"
          deny:
            - pkg: countersign/cmd/agent/internal/run/sandbox
              desc: a verdict is a pure function, and runs nothing
            - pkg: countersign/cmd/agent/internal/progress
              desc: a verdict is a pure function, and shows nothing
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
