# Optional: what the repairs of hrtop fix need. Bind it together with hrtop-viewer and hrtop-operator.
# Whoever may create a workload can run anything as any service account of its namespace, so grant it with that in mind.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hrtop-repairer
rules:
  # delete replaces an object with an immutable field, or a leftover hook. patch removes a leftover field.
  # create is only used for a dry run, which shows before the deletion that the new object is valid.
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [create, delete, get, patch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete, get]
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [create, delete, get]
  # Whether the service account that a pod lacked is there now.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get]
  # Add the same verbs for any other kind that you want replaced, such as rolebindings.
