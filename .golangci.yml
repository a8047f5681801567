version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        # TestGeneralPackagesNameNoKind looks at their words as well.
        general-packages:
          files:
            - "**/internal/**"
            - "!**/internal/orders/**"
            - "!**/internal/customers/**"
            - "!**/internal/http/orderlock*.go"
            - "!$test"
          deny:
            - pkg: github.com/orderlock/orderlock/internal/orders
              desc: general packages serve every kind of aggregate
            - pkg: github.com/orderlock/orderlock/internal/customers
              desc: general packages serve every kind of aggregate
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors.
        - G115 # Numbers are held to their ranges where they are read.
        - G404 # Jitter and request ids are no secrets; tokens use crypto/rand.
        # The operator names the data directory and PostgreSQL's programs.
        - G204
        - G304
        - G702
        - G703
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      tb:
        name: false
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Tests run programs, loosen file modes and seed random numbers on purpose.
      - path: _test\.go
        linters: [gosec]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/orderlock/orderlock]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
