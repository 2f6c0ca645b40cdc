# What hrtop's actions need. Bind it together with hrtop-viewer.
# hrtop rollback runs the Helm CLI, which also needs update on Secrets and the right to change the release's objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hrtop-operator
rules:
  # Suspend, resume, reconcile and reset. Whoever may patch a HelmRelease can have Flux install anything.
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [patch]
  # Reconcile with source.
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [buckets, gitrepositories, helmcharts, helmrepositories, ocirepositories]
    verbs: [patch]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [patch]
  # Unlock patches a record. Setting one aside creates a copy, then deletes the original.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete, patch]
  # Optional: an Event for each write, saying who made it.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
