version: 2
project_name: rea

before:
  hooks:
    # The binary and the source that it carries both say rea.Version, so the tag has to agree with it.
    - '{{ if .IsSnapshot }}go version{{ else }}grep -qF "Version = \"{{ .Version }}\"" rea.go{{ end }}'

builds:
  - main: ./cmd/rea
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs/*, references/*, examples/*.har, examples/*.json]

source:
  enabled: true
  name_template: "{{ .ProjectName }}_{{ .Version }}_source"

checksum:
  name_template: checksums.txt
