version: 2
project_name: countersign

builds:
  - &build
    id: agent
    main: ./cmd/agent
    binary: agent
    env: [CGO_ENABLED=0]
    # --version reads the tag from the build information. The build tag drops a
    # Markdown renderer that neither program uses.
    flags: [-trimpath, -buildvcs=true]
    tags: [urfave_cli_no_docs]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
  - <<: *build
    id: approve
    main: ./cmd/approve
    binary: approve

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs/*, completions/*]

checksum:
  name_template: checksums.txt

release:
  draft: true
