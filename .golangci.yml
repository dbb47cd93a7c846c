version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gosec
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        one-json-library:
          list-mode: lax
          files:
            - "**/cmd/**"
            - "**/internal/**"
            - "!**/internal/testkit/**"
            - "!**/internal/jsonio/*.go"
            - "!$test"
          deny:
            - { pkg: encoding/json, desc: use github.com/go-json-experiment/json; internal/jsonio has its options }
            - { pkg: github.com/go-json-experiment/json/v1, desc: use github.com/go-json-experiment/json; internal/jsonio has its options }
            - { pkg: github.com/tidwall/gjson, desc: use github.com/go-json-experiment/json; internal/jsonio has its options }
        jobs-pool:
          list-mode: lax
          files:
            - "**/internal/**"
            - "!**/internal/db/**"
            - "!**/internal/server/**"
            - "!**/internal/ops/**"
            - "!**/internal/delivery/outbox/**"
            - "!$test"
          deny:
            - pkg: github.com/jackc/pgx/v5/pgxpool
              desc: only ops and the outbox hold the pool that sees every row; a Sender borrows it from its notice
        wire-types:
          list-mode: lax
          files:
            - "**/internal/api/*.go"
            - "!$test"
          allow:
            - parley/internal/refusal
          deny:
            - pkg: parley/internal
              desc: clients import api, so the server's code belongs in api/service
        transports:
          list-mode: lax
          files:
            - "**/internal/transport/**"
            - "**/internal/api/**"
            - "!$test"
          deny:
            - pkg: parley/internal/db
              desc: transports and api only translate; call the package that owns the operation
            - pkg: github.com/jackc/pgx
              desc: transports and api only translate; call the package that owns the operation
        layer-base:
          list-mode: lax
          files:
            - "**/internal/db/**"
            - "**/internal/input/**"
            - "**/internal/jsonio/**"
            - "**/internal/keyring/**"
            - "**/internal/overload/**"
            - "**/internal/refusal/**"
            - "!$test"
          deny:
            - { pkg: parley/internal/cli, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/server, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/local/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/transport/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/ops/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/api/service, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/owner/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/core/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/auth/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/delivery/, desc: see Layout in docs/architecture.md }
        layer-core:
          list-mode: lax
          files:
            - "**/internal/core/**"
            - "**/internal/auth/**"
            - "**/internal/delivery/**"
            - "!$test"
          deny:
            - { pkg: parley/internal/cli, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/server, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/local/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/transport/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/ops/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/api/service, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/owner/, desc: see Layout in docs/architecture.md }
        layer-owner:
          list-mode: lax
          files:
            - "**/internal/owner/**"
            - "!$test"
          deny:
            - { pkg: parley/internal/cli, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/server, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/local/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/transport/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/ops/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/api/service, desc: see Layout in docs/architecture.md }
        layer-ops:
          list-mode: lax
          files:
            - "**/internal/ops/**"
            - "!$test"
          deny:
            - { pkg: parley/internal/cli, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/local/, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/transport/, desc: see Layout in docs/architecture.md }
        layer-transport:
          list-mode: lax
          files:
            - "**/internal/transport/**"
            - "**/internal/local/**"
            - "!$test"
          deny:
            - { pkg: parley/internal/cli, desc: see Layout in docs/architecture.md }
            - { pkg: parley/internal/server, desc: see Layout in docs/architecture.md }
    gosec:
      excludes:
        - G104 # errcheck covers unchecked errors
        - G204 # programs are run by path, never through a shell
        - G304 # the operator chooses the files that Parley reads
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    paths:
      - node_modules
    rules:
      # Tests hold sample secrets, seeded randomness and files of their own.
      - path: _test\.go$
        linters: [gosec]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [parley]
  exclusions:
    generated: strict
    paths:
      - node_modules

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
