package clusterset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"hrtop/kube/watch"
	"hrtop/model"
)

// Intent is the operation that the caller performs on the releases of a Query. It determines the initial watches.
type Intent int

const (
	// IntentFollow watches the releases and the objects that their findings depend on.
	IntentFollow Intent = iota
	// IntentDiagnose reads once. Watches are deferred while all releases are healthy.
	IntentDiagnose
	// IntentReadRecords is IntentDiagnose without the lists of workloads and custom resources.
	IntentReadRecords
	// IntentWrite also lists every HelmRelease, since any of them can share storage or a source with a named one.
	IntentWrite
	// IntentSuspend is IntentWrite, but for a single idle release it lists only its HelmRelease and the controller.
	IntentSuspend
	// IntentMonitor watches and diagnoses every release, with its workloads.
	IntentMonitor
)

func (i Intent) isWrite() bool { return i == IntentWrite || i == IntentSuspend }

// Query selects releases within the Options of a Set.
type Query struct {
	// Names are NS/NAME or NAME. If empty, the query selects every release that matches the namespaces and selector.
	Names  []string
	Intent Intent
	// Prefetch is the DetailLevel to load for named releases while the initial lists are in flight.
	Prefetch DetailLevel
	// AllowMissing accepts the name of a HelmRelease that does not exist yet.
	AllowMissing bool
	// IncludeUnmanaged also selects Helm releases without a HelmRelease. A name always matches those.
	IncludeUnmanaged bool
	// UseContextNamespace limits a query without -n and -A to the default namespace of the first cluster.
	UseContextNamespace bool
}

// maxNamedReleases bounds the number of watches, about five for each name. A Query with more Names lists all
// namespaces.
const maxNamedReleases = 20

// applyQuery parses the names, and sets the scope of each cluster.
func (s *Set) applyQuery(query Query) (err error) {
	// A name without a namespace must resolve to the same release in every cluster.
	defaultNamespace := s.clusters[0].getDefaultNamespace()
	if query.UseContextNamespace && !s.options.AllNamespaces && len(s.options.Namespaces) == 0 {
		s.options.Namespaces = []string{defaultNamespace}
	}
	s.keys, err = s.options.parseKeys(query.Names, defaultNamespace)
	if err != nil {
		return err
	}
	scope, err := s.options.buildScope(s.keys)
	if err != nil {
		return err
	}
	scope.WatchWorkloads = query.Intent == IntentMonitor
	scope.DeferWatches = query.Intent == IntentDiagnose || query.Intent == IntentReadRecords
	scope.SkipTracked = query.Intent == IntentReadRecords
	for _, cluster := range s.clusters {
		cluster.scope = scope
		if len(s.keys) == 0 && !s.options.AllNamespaces {
			cluster.scope.FallbackNamespaces = []string{cluster.getDefaultNamespace()}
		}
		s.limitScope(cluster, query.Intent)
	}
	return nil
}

// limitScope makes the requests for a few named releases independent of the size of the cluster.
func (s *Set) limitScope(cluster *Cluster, intent Intent) {
	switch {
	case !cluster.IsLive() || intent == IntentMonitor || len(s.keys) == 0 || len(s.keys) > maxNamedReleases:
	case intent == IntentSuspend && len(s.keys) == 1 && !s.IsMultiCluster():
		cluster.scope.SingleRelease = &s.keys[0]
	case intent.isWrite():
		cluster.scope.Focus = s.keys
	default:
		cluster.scope.Focus = s.keys
		cluster.scope.Namespaces = cluster.scope.FallbackNamespaces
	}
}

func (o Options) parseKeys(names []string, defaultNamespace string) (keys []model.Key, err error) {
	for _, name := range names {
		key, err := ParseKey(name)
		switch {
		case err != nil:
			return nil, err
		case key.Namespace != "":
		case len(o.Namespaces) > 1 || o.AllNamespaces:
			return nil, fmt.Errorf("%s could be in any of several namespaces; write NS/%[1]s", name)
		case len(o.Namespaces) == 1:
			key.Namespace = o.Namespaces[0]
		default:
			key.Namespace = defaultNamespace
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	if len(keys) > 0 && o.Selector != "" {
		return nil, errors.New("give names or a selector, not both")
	}
	return keys, nil
}

// buildScope converts the options to a scope. If keys is not empty, Namespaces does not restrict the scope.
func (o Options) buildScope(keys []model.Key) (scope watch.Scope, err error) {
	scope.Selector, err = labels.Parse(o.Selector)
	if err != nil {
		return scope, fmt.Errorf("invalid --selector %q: %w", o.Selector, err)
	}
	for _, namespace := range o.Namespaces {
		if err := validateName("namespace", namespace); err != nil {
			return scope, err
		}
	}
	scope.ShowSecrets = o.ShowSecrets
	scope.StorageContexts = map[model.Key]string{}
	for name, contextName := range o.StorageContexts {
		key, err := ParseKey(name)
		if err != nil || key.Namespace == "" || contextName == "" {
			return scope, fmt.Errorf("--storage-context needs NS/NAME=CONTEXT, not %s=%s", name, contextName)
		}
		scope.StorageContexts[key] = contextName
	}
	switch {
	case len(keys) > 0:
		for _, key := range keys {
			scope.FallbackNamespaces = append(scope.FallbackNamespaces, key.Namespace)
		}
		scope.FallbackNamespaces = sortUnique(scope.FallbackNamespaces)
	case o.AllNamespaces:
	case len(o.Namespaces) > 0:
		scope.Namespaces = sortUnique(o.Namespaces)
	case !o.IsRecording():
		scope.Namespaces = sortUnique(o.DefaultNamespaces)
	}
	return scope, nil
}

func sortUnique(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// ParseKey parses NS/NAME, or NAME with an empty Namespace.
func ParseKey(name string) (model.Key, error) {
	namespace, releaseName, hasNamespace := strings.Cut(name, "/")
	if !hasNamespace {
		return model.Key{Name: name}, validateName("release name", name)
	}
	if err := validateName("namespace", namespace); err != nil {
		return model.Key{}, err
	}
	return model.Key{Namespace: namespace, Name: releaseName}, validateName("release name", releaseName)
}

func validateName(field, name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("invalid %s %q: must be a lowercase RFC 1123 name", field, name)
	}
	return nil
}

// IsValidNamespace reports whether name is an RFC 1123 label.
func IsValidNamespace(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }
