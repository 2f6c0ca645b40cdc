package kube

import (
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
)

// hiddenFlags work as in kubectl, but are omitted from the help.
var hiddenFlags = []string{
	"as-uid", "as-group", "username", "password", "client-certificate", "client-key", "certificate-authority",
	"cluster", "user", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression", "token",
	"server", "cache-dir",
}

// BindFlags registers kubectl's connection flags, except --namespace.
func (o *Options) BindFlags(flags *pflag.FlagSet) {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.LongName = ""
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.Timeout.Description = "how long to wait for a response, or for more of it (0 means 30s)"
	clientcmd.BindOverrideFlags(&o.Overrides, flags, names)
	flags.String("cache-dir", "", "accepted for kubectl's sake; hrtop caches nothing")
	for _, name := range hiddenFlags {
		flags.Lookup(name).Hidden = true
	}
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "the kubeconfig file; kubectl's other connection flags work too")
}
