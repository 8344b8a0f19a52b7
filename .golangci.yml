version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: error-naming
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
    staticcheck:
      # Redis's error texts are capitalised and punctuated as Redis has them.
      checks: [all, -ST1005, -QF1008]
      dot-import-whitelist: [github.com/ember/ember/examples/internal/demo]
  exclusions:
    presets: [std-error-handling]
    rules:
      # An Example leaves out the checks of calls that cannot fail there.
      - path: _test\.go
        linters: [errcheck]
        source: ^\s*(go )?store\.

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
