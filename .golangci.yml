version: "2"

run:
  build-tags: [chaos, gitea, ui, sharded, record]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - ginkgolinter
    - godox
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    # Imports run one way: cmd → cli → controllers → stages → state → internal → inventory → api.
    depguard:
      rules:
        api:
          files: ["${base-path}/api/**", "${base-path}/inventory/**"]
          deny:
            - {pkg: syncset.dev/syncset/internal, desc: what others can import lies below internal}
            - {pkg: syncset.dev/syncset/controllers, desc: what others can import lies below the controllers}
        below-inventory:
          files: ["${base-path}/api/**"]
          deny:
            - {pkg: syncset.dev/syncset/inventory, desc: this package may import only api}
        coordinator:
          files: ["${base-path}/coordinator/**"]
          list-mode: lax
          allow:
            - syncset.dev/syncset/api
            - syncset.dev/syncset/coordinator
            - syncset.dev/syncset/internal/infra
          deny:
            - {pkg: syncset.dev/syncset, desc: "the library shares the plumbing, and none of the steps"}
        splitter:
          files: ["${base-path}/internal/splitter/**"]
          deny:
            - {pkg: syncset.dev/syncset/internal, desc: the splitter is written against the public packages alone}
        internal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/cli/**"]
          deny:
            - {pkg: syncset.dev/syncset/controllers, desc: "of internal, only cli may start the controllers"}
            - {pkg: syncset.dev/syncset/internal/cli, desc: only cmd may import the commands}
        controllers:
          files: ["${base-path}/controllers/**"]
          deny:
            - {pkg: syncset.dev/syncset/internal/cli, desc: only cmd may import the commands}
        stages:
          files: ["${base-path}/controllers/*/**"]
          list-mode: lax
          allow:
            - syncset.dev/syncset/controllers/state
          deny:
            - {pkg: syncset.dev/syncset/controllers, desc: a stage imports no other stage}
        core:
          files: ["${base-path}/internal/core/**"]
          list-mode: lax
          allow:
            - syncset.dev/syncset/internal/core
          deny:
            - {pkg: syncset.dev/syncset/internal, desc: the core decides and does no I/O}
        product:
          files: ["!$test", "!${base-path}/test/**"]
          deny:
            - {pkg: syncset.dev/syncset/test, desc: the product may not depend on its tests}
            - {pkg: syncset.dev/syncset/controllers/state/statetest, desc: the product may not depend on its tests}
            - {pkg: github.com/kcp-dev/sdk/apis/core/v1alpha1, desc: it links gomega into the program}
    ginkgolinter:
      forbid-focus-container: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    staticcheck:
      checks: [all, -QF*, -ST1000, -ST1003, -ST1020, -ST1021, -ST1022]
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [syncset.dev/syncset]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
