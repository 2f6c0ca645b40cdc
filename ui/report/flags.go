package report

import (
	"cmp"
	"path/filepath"

	"hrtop/kube/clusterset"
	"hrtop/model"
)

// Placeholders replace secret or unknown values. A command that contains a placeholder fails, instead of using the
// current context.
const (
	contextPlaceholder  = "CONTEXT"
	tokenPlaceholder    = "TOKEN"
	passwordPlaceholder = "PASSWORD"
)

// flagList is a list of command-line flags and their values.
type flagList []string

// addValues adds the flag once for each non-empty value.
func (f *flagList) addValues(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			*f = append(*f, name, value)
		}
	}
}

func (f *flagList) addIf(condition bool, arguments ...string) {
	if condition {
		*f = append(*f, arguments...)
	}
}

// addPath adds an absolute path, because the command can be run in another directory.
func (f *flagList) addPath(name, path string) {
	if absolutePath, err := filepath.Abs(path); path != "" && err == nil {
		path = absolutePath
	}
	f.addValues(name, path)
}

func buildHrtopFlags(connection clusterset.Connection, release *model.Release) (flags flagList) {
	switch {
	case connection.Origin == clusterset.OriginLive:
		user := connection.Overrides.AuthInfo
		flags = buildFluxFlags(connection)
		flags.addValues("--proxy-url", connection.ProxyURL)
		flags.addValues("--username", user.Username)
		flags.addIf(user.Password != "", "--password", passwordPlaceholder)
		flags.addIf(release.Cluster != "", "--storage-context", release.ID.String()+"="+release.Cluster)
	case len(connection.Paths) > 0:
		flags.addValues("--from", connection.Paths...)
	default:
		flags = flagList{"--demo"}
		flags.addIf(release.ID.Context == clusterset.DemoStagingContext, "--context", release.ID.Context)
	}
	return flags
}

// buildFluxFlags returns the kubectl connection flags that both flux and hrtop accept.
func buildFluxFlags(connection clusterset.Connection) (flags flagList) {
	if connection.Origin != clusterset.OriginLive {
		return flagList{"--context", contextPlaceholder}
	}
	overrides := connection.Overrides
	cluster, user := overrides.ClusterInfo, overrides.AuthInfo
	flags.addIf(connection.HasContext, "--context", connection.Context)
	flags.addPath("--kubeconfig", connection.Kubeconfig)
	flags.addValues("--cluster", overrides.Context.Cluster)
	flags.addIf(cluster.Server != "" || !connection.HasContext, "--server", connection.Server)
	flags.addPath("--certificate-authority", cluster.CertificateAuthority)
	flags.addValues("--tls-server-name", cluster.TLSServerName)
	flags.addIf(cluster.InsecureSkipTLSVerify, "--insecure-skip-tls-verify")
	flags.addValues("--user", overrides.Context.AuthInfo)
	flags.addPath("--client-certificate", user.ClientCertificate)
	flags.addPath("--client-key", user.ClientKey)
	flags.addIf(user.Token != "", "--token", tokenPlaceholder)
	flags.addValues("--as", user.Impersonate)
	flags.addValues("--as-uid", user.ImpersonateUID)
	flags.addValues("--as-group", user.ImpersonateGroups...)
	return flags
}

// buildHelmFlags returns helm's flags for the cluster that stores the records of release.
func buildHelmFlags(connection clusterset.Connection, release *model.Release) (flags flagList) {
	if connection.Origin != clusterset.OriginLive {
		return flagList{"--kube-context", contextPlaceholder}
	}
	if release.Cluster != "" {
		flags.addValues("--kube-context", release.Cluster)
		flags.addPath("--kubeconfig", connection.Kubeconfig)
		return flags
	}
	// helm has neither --cluster nor --user. Use a context that selects both, or else the server's address.
	contextName := connection.EquivalentContext
	overrides := connection.Overrides
	cluster, user := overrides.ClusterInfo, overrides.AuthInfo
	flags.addIf(contextName != "" || connection.HasContext, "--kube-context", cmp.Or(contextName, connection.Context))
	flags.addPath("--kubeconfig", connection.Kubeconfig)
	flags.addIf(cluster.Server != "" || contextName == "", "--kube-apiserver", connection.Server)
	flags.addPath("--kube-ca-file", cluster.CertificateAuthority)
	flags.addValues("--kube-tls-server-name", cluster.TLSServerName)
	flags.addIf(cluster.InsecureSkipTLSVerify, "--kube-insecure-skip-tls-verify")
	// For credentials that helm has no flag for, the placeholder prevents a fallback to the context's user.
	hasOtherUser := contextName == "" && overrides.Context.AuthInfo != ""
	hasOtherCredentials := hasOtherUser || user.ClientCertificate != "" || user.Username != ""
	flags.addIf(user.Token != "" || hasOtherCredentials, "--kube-token", tokenPlaceholder)
	flags.addValues("--kube-as-user", user.Impersonate)
	flags.addValues("--kube-as-group", user.ImpersonateGroups...)
	return flags
}
