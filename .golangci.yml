version: "2"
formatters:
  enable:
    - gofmt
linters:
  enable:
    - lll
  settings:
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    rules:
      - linters: [lll]
        source: '`json:"' # a struct tag cannot be broken
      - linters: [lll]
        path: _test\.go # fixtures hold one exchange to a line
