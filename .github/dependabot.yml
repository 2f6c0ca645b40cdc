version: 2
updates:
  # e2e/tools is omitted: it pins the controller versions that the manual names.
  - package-ecosystem: gomod
    directories: [/, /e2e]
    schedule:
      interval: weekly
    groups:
      # These modules must use the same Kubernetes version.
      kubernetes:
        patterns: ["k8s.io/*", "sigs.k8s.io/*", "helm.sh/*", "github.com/fluxcd/*"]
      charm:
        patterns: ["charm.land/*", "github.com/charmbracelet/*"]
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: weekly
