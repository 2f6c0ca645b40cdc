# Everything that hrtop needs to diagnose releases. Bind it with a ClusterRoleBinding, or with a
# RoleBinding in each namespace that holds HelmReleases, their sources or their storage.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hrtop-viewer
rules:
  # The controller's side. get is for the YAML and values views.
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch]
  # Where each chart comes from.
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [buckets, externalartifacts, gitrepositories, helmcharts, helmrepositories, ocirepositories]
    verbs: [list, watch]
  # Helm's side. RBAC cannot single out Helm's records, so this allows reading every Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]

  # The rest is optional. A view that lacks its rule says so.

  # Whether the newest commit has been applied.
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [list, watch]
  # Whether helm-controller runs, and since when. With shards, the Lease's name has a suffix.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  # helm-controller's version and feature gates. Without them, plans assume the worst of each.
  # Also each release's ready pods.
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get, list, watch]
  # Whether a replica count is an autoscaler's.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  # valuesFrom, and the logs of the controller and of pods.
  - apiGroups: [""]
    resources: [configmaps, pods, pods/log]
    verbs: [get]
  # The events view, the pods behind a timeout or a crash, and the namespace picker.
  - apiGroups: [""]
    resources: [events, namespaces, pods]
    verbs: [list]
  # What a change deletes: claims, and the objects that others own.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces, serviceaccounts]
    verbs: [get]
  # The health of each release's workloads and custom resources, which can be of any kind. Without it, check exits 2 for a
  # release that has one. To narrow it, name the API groups that your charts use.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
  # A release's own objects can be of any kind. Bind Kubernetes' view role too, to see their health.
