version: "2"
formatters:
  enable:
    - gofmt
