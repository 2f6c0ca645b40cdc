version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, misspell, unconvert, unparam]
  settings:
    # Imports have one direction: ui → kube → model, and ui → keys.
    depguard:
      rules:
        model:
          files: ["**/model/**", "!$test"]
          deny:
            - { pkg: hrtop/kube, desc: model is below kube }
            - { pkg: hrtop/ui, desc: model is below ui }
            - { pkg: hrtop/keys, desc: only ui imports keys }
            - { pkg: net/http, desc: model does no I/O }
            - { pkg: os, desc: model does no I/O }
            - { pkg: k8s.io/client-go, desc: model does no I/O }
            - { pkg: charm.land, desc: only ui uses the terminal }
        kube:
          files: ["**/kube/**", "!$test"]
          deny:
            - { pkg: hrtop/ui, desc: kube is below ui }
            - { pkg: hrtop/keys, desc: only ui imports keys }
            - { pkg: charm.land, desc: only ui uses the terminal }
        ui:
          files: ["**/ui/**", "!$test", "!**/ui/uitest/**"]
          list-mode: lax
          allow:
            - hrtop/kube/clusterset
            - hrtop/kube/desired
            - hrtop/kube/inspect
            - hrtop/kube/preview
            - hrtop/kube/remediation
          deny:
            - { pkg: hrtop/kube, desc: ui imports only the application layer }
            - { pkg: k8s.io/client-go, desc: ui imports only the application layer }
        keys:
          files: ["**/keys/**", "!$test"]
          deny:
            - { pkg: hrtop, desc: keys imports no other package of hrtop }
    forbidigo:
      forbid:
        - { pattern: '^time\.(Now|Since|Until)$', msg: model receives the time as a parameter }
  exclusions:
    rules:
      - { linters: [forbidigo], path-except: ^model/ }
      - { linters: [forbidigo], path: _test\.go }

formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 4
      reformat-tags: false
