package clusterset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"

	"hrtop/kube"
	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
)

// Options select the clusters of a Set and the releases in scope. They mirror the global flags and the config file.
type Options struct {
	Kube KubeOptions
	// Contexts are the patterns of --contexts. DefaultContexts, from the config file, apply if Contexts is empty.
	Contexts, DefaultContexts []string
	// Paths are the --from arguments. "-" selects Stdin.
	Paths []string
	Stdin *os.File
	Demo  bool

	// Namespaces are the -n values. DefaultNamespaces, from the config file, apply to live clusters if Namespaces is
	// empty.
	Namespaces, DefaultNamespaces []string
	AllNamespaces                 bool
	Selector                      string
	// StorageContexts maps NS/NAME to the context that holds the records of that HelmRelease.
	StorageContexts map[string]string
	ShowSecrets     bool

	// Notify receives messages for standard error, and must be safe for concurrent use.
	Notify func(message string)
}

// IsRecording reports whether the options select a recording instead of live clusters.
func (o Options) IsRecording() bool { return o.Demo || len(o.Paths) > 0 }

// Open reads the recording or creates a client for each context. It sends no request.
// The watches that ResolveNames or Start begin run until ctx ends.
func Open(ctx context.Context, options Options) (*Set, error) {
	openClusters := connectContexts
	if options.IsRecording() {
		openClusters = openRecordings
	}
	clusters, err := openClusters(ctx, options)
	if err != nil {
		return nil, err
	}
	return NewSet(ctx, options, clusters...), nil
}

func openRecordings(ctx context.Context, options Options) ([]*Cluster, error) {
	file, err := readRecording(ctx, options)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, recording := range file.ListClusters() {
		names = append(names, recording.Name)
	}
	patterns := options.Contexts
	if currentContext := options.Kube.Overrides.CurrentContext; currentContext != "" && len(names) > 1 {
		patterns = []string{currentContext}
	}
	matches := names
	if len(patterns) > 0 {
		var unmatchedPatterns []string
		matches, unmatchedPatterns = model.MatchGlobs(names, patterns)
		if len(unmatchedPatterns) > 0 {
			return nil, fmt.Errorf("the recording has no context %s; it has %s",
				unmatchedPatterns[0], strings.Join(names, ", "))
		}
	}
	clusters := make([]*Cluster, len(matches))
	for i, name := range matches {
		clusters[i] = &Cluster{
			parentCtx: ctx, recording: file.ListClusters()[slices.Index(names, name)], paths: options.Paths,
		}
	}
	return clusters, nil
}

func readRecording(ctx context.Context, options Options) (*watch.Recording, error) {
	switch {
	case !options.Demo:
		read := func(paths []string, stdin *os.File) (*watch.Recording, error) {
			return snapshot.Open(paths, stdin, time.Now())
		}
		return ReadFiles(ctx, options.Paths, options.Stdin, read)
	case len(options.Contexts) > 0 || options.Kube.Overrides.CurrentContext != "":
		return snapshot.LoadDemoClusters()
	default:
		return snapshot.LoadDemo()
	}
}

// ReadFiles calls read in a goroutine and returns when ctx ends, because a signal does not interrupt a blocked read.
// It rejects "-" if stdin is a terminal, which truncates long lines.
func ReadFiles[T any](
	ctx context.Context, paths []string, stdin *os.File, read func([]string, *os.File) (T, error),
) (T, error) {
	var zero, result T
	if slices.Contains(paths, "-") && isTerminal(stdin) {
		return zero, errors.New("standard input is a terminal; pipe kubectl get -o yaml into hrtop --from -")
	}
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = read(paths, stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

func isTerminal(file *os.File) bool { return file != nil && term.IsTerminal(file.Fd()) }

func connectContexts(ctx context.Context, options Options) ([]*Cluster, error) {
	names, err := matchContexts(options)
	if err != nil {
		return nil, err
	}
	if len(names) <= 1 {
		if len(names) == 1 {
			options.Kube = options.Kube.WithContextName(names[0])
		}
		client, err := kube.Connect(options.Kube)
		return []*Cluster{{parentCtx: ctx, client: client}}, err
	}
	clusters := make([]*Cluster, len(names))
	for i, name := range names {
		client, err := kube.Connect(options.Kube.WithContextName(name))
		clusters[i] = newNonInteractiveCluster(ctx, name, client, err)
	}
	return clusters, nil
}

// newNonInteractiveCluster returns a cluster whose credential plugin has no terminal input, for a multi-cluster Set. A
// non-nil connectErr becomes Status.Err.
func newNonInteractiveCluster(ctx context.Context, name string, client *kube.Client, connectErr error) *Cluster {
	if connectErr != nil {
		return &Cluster{parentCtx: ctx, recording: newUnreachableRecording(name, connectErr)}
	}
	client.DisablePluginInput()
	return &Cluster{parentCtx: ctx, client: client}
}

// matchContexts returns the contexts that match Contexts or DefaultContexts. Nil means that Kube selects the context.
func matchContexts(options Options) ([]string, error) {
	patterns := options.Contexts
	switch {
	case len(patterns) > 0 && options.Kube.HasClusterOverrides():
		return nil, errors.New("--contexts uses each context as the kubeconfig has it, " +
			"so it excludes --context, --readonly=false and the flags for a server or a login")
	case len(patterns) == 0 && (len(options.DefaultContexts) == 0 || options.Kube.HasClusterOverrides()):
		return nil, nil
	case len(patterns) == 0:
		patterns = options.DefaultContexts
	}
	availableContexts, err := options.Kube.ListContexts()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	// One config file is used with many kubeconfigs, so DefaultContexts may have unmatched patterns.
	names, unmatchedPatterns := model.MatchGlobs(availableContexts, patterns)
	if len(unmatchedPatterns) > 0 && len(options.Contexts) > 0 {
		return nil, fmt.Errorf("the kubeconfig has no context %s", unmatchedPatterns[0])
	}
	return names, nil
}
