version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - nilnesserr
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # Imports point one way; docs/architecture.md has the order.
    depguard:
      rules:
        cache:
          files: ["**/cache/*.go", "!$test"]
          deny:
            - { pkg: github.com/larder/larder, desc: cache is a library that knows nothing of Larder }
            - { pkg: entgo.io, desc: cache knows nothing of the database }
            - { pkg: github.com/99designs, desc: cache knows nothing of GraphQL }
        worker:
          files: ["**/worker/**", "!$test"]
          deny:
            - { pkg: github.com/larder/larder/internal/lists, desc: the worker is handed its handlers }
            - { pkg: github.com/larder/larder/graph, desc: the worker is handed its handlers }
        topics:
          files: ["**/internal/**", "!**/internal/app/**", "!**/internal/server/**", "!$test"]
          deny:
            - { pkg: github.com/larder/larder/graph, desc: rules do not depend on the API }
            - { pkg: github.com/larder/larder/resolvers, desc: rules do not depend on the API }
        resolvers:
          files: ["**/resolvers/**", "!$test"]
          deny:
            - { pkg: github.com/larder/larder/ent, desc: resolvers read through the loaders }
            - { pkg: time$, desc: "read the time with clock.Now, so that the answer is not cached" }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
