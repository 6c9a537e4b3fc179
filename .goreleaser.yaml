version: 2
project_name: rea

before:
  hooks:
    # The binary and the source that it carries both say rea.Version, so the tag has to agree with it.
    - '{{ if .IsSnapshot }}go version{{ else }}grep -qF "Version = \"{{ .Version }}\"" rea.go{{ end }}'

builds:
  - &program
    id: rea
    main: ./cmd/rea
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  # The application that the README's walk-through copies.
  - <<: *program
    id: helpdesk
    main: ./examples/helpdesk
    binary: helpdesk

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    # The manual, with every file that it links to or installs from.
    files:
      - LICENSE
      - README.md
      - docs/*
      - references/*
      - skills/*/*.md
      - examples/*.har
      - examples/*.json
      - fieldtrials/README.md
      - fieldtrials/edits/*
      - python/pyproject.toml
      - python/src/*/*.py
      - python/src/*/py.typed

source:
  enabled: true
  name_template: "{{ .ProjectName }}_{{ .Version }}_source"

checksum:
  name_template: checksums.txt
