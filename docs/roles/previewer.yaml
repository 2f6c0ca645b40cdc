# What a preview needs beside hrtop-viewer. Bind it in the namespace of source-controller.
# Through it, anyone can read every chart and repository that Flux has fetched, and reach any port of the pods there.
# The dry run also needs patch on the release's objects, and create on its hooks; without them it is left out.
# A chart's lookups need get or list on what they ask for.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hrtop-previewer
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [create, get]
