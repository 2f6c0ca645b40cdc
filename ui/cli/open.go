package cli

import (
	"context"
	"fmt"
	"os"

	"hrtop/kube/clusterset"
	"hrtop/model"
)

// openClusters opens the clusters that the flags and the config select. Call it once, since --from can be a pipe.
func (g *globalOptions) openClusters(ctx context.Context) (*clusterset.Set, error) {
	return clusterset.Open(ctx, clusterset.Options{
		Kube:              g.kube,
		Contexts:          g.contexts,
		DefaultContexts:   g.config.Contexts,
		Paths:             g.fromPaths,
		Stdin:             os.Stdin,
		Demo:              g.demo,
		Namespaces:        g.namespaces,
		DefaultNamespaces: g.config.Namespaces,
		AllNamespaces:     g.allNamespaces,
		Selector:          g.selector,
		StorageContexts:   g.storageContexts,
		ShowSecrets:       g.showSecrets,
		Notify:            g.notify,
	})
}

// loadRelease returns the named release with the details of level, and the only cluster that has it.
func loadRelease(
	ctx context.Context, set *clusterset.Set, name string, level clusterset.DetailLevel,
) (*clusterset.Cluster, *model.Release, error) {
	query := clusterset.Query{Names: []string{name}, Intent: clusterset.IntentReadRecords, Prefetch: level}
	cluster, id, err := set.ResolveName(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	releases, err := cluster.LoadReleases(ctx, []model.ID{id}, level)
	if err != nil {
		return nil, nil, err
	}
	if releases[0] == nil {
		return nil, nil, fmt.Errorf("%s was deleted just now", id)
	}
	return cluster, releases[0], nil
}
