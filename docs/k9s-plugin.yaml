# Shift-H on a HelmRelease in k9s opens hrtop on it.
# Save this as plugins/hrtop.yaml in k9s's config folder, which `k9s info` shows.
plugins:
  hrtop:
    shortCut: Shift-H
    description: hrtop
    scopes: [helmreleases]
    # $KUBECONFIG can be a list of files, which --kubeconfig would not take.
    command: env
    background: false
    args: [KUBECONFIG=$KUBECONFIG, hrtop, --context, $CONTEXT, $NAMESPACE/$NAME]
