package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Repo is a Git repository of manifests, and the GitRepository that fetches it.
type Repo struct {
	Namespace, Name string
}

// Files maps paths in a Repo to file contents.
type Files map[string]string

// Ref returns the reference to the GitRepository.
func (r Repo) Ref() Ref { return GitRepository.Ref(r.Namespace, r.Name) }

func (r Repo) getPath() string { return path.Join(r.Namespace, r.Name+".git") }

// FormatRevision returns Flux's revision string for a commit on the main branch.
func FormatRevision(sha string) string { return "main@sha1:" + sha }

// ApplyRepo applies the GitRepository and its namespace, and waits until source-controller has fetched the current
// commit.
func (c *Cluster) ApplyRepo(ctx context.Context, repo Repo) error {
	// The branch must have at least one commit.
	if _, err := c.PushFiles(ctx, repo, nil); err != nil {
		return err
	}
	if err := c.CreateNamespace(ctx, repo.Namespace); err != nil {
		return err
	}
	if err := c.Apply(ctx, c.RenderRepoManifest(repo)); err != nil || c.SourceController == nil {
		return err
	}
	return c.FetchRepo(ctx, repo)
}

// RenderRepoManifest returns the GitRepository as YAML.
func (c *Cluster) RenderRepoManifest(repo Repo) string {
	return fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {namespace: %q, name: %q}
spec: {interval: %s, url: "http://%s/%s", ref: {branch: main}}
`, repo.Namespace, repo.Name, reconcileInterval, c.sources.git.address, repo.getPath())
}

// PushFiles adds or replaces files in a new commit and returns its SHA. source-controller fetches the commit on the
// next Fetch.
func (c *Cluster) PushFiles(ctx context.Context, repo Repo, files Files) (string, error) {
	message := "Update " + cmp.Or(strings.Join(slices.Sorted(maps.Keys(files)), ", "), repo.Name)
	// Every commit includes the README, so that ApplyRepo adds no commit to an existing branch.
	allFiles := Files{"README.md": "# " + repo.Name + "\n"}
	maps.Copy(allFiles, files)
	return c.sources.git.commitChanges(ctx, repo.getPath(), message, func(dir string) error {
		return writeFiles(dir, allFiles)
	})
}

// PushRemoval is Push for the removal of a file or a directory.
func (c *Cluster) PushRemoval(ctx context.Context, repo Repo, name string) (string, error) {
	return c.sources.git.commitChanges(ctx, repo.getPath(), "Remove "+name, func(dir string) error {
		return os.RemoveAll(filepath.Join(dir, name))
	})
}

// FetchRepo reconciles the GitRepository and waits until the reconcile succeeds or fails. A new commit triggers the
// dependent Kustomizations.
func (c *Cluster) FetchRepo(ctx context.Context, repo Repo) error {
	defer lockEntry(&c.sources.reconcileLocks, repo.Ref())()
	return c.Reconcile(ctx, repo.Ref())
}

// RejectFetches makes the Git server respond to fetches of repo with status, until restore is called.
func (c *Cluster) RejectFetches(repo Repo, status int) (restore func()) {
	c.sources.git.errorStatuses.Store(repo.getPath(), status)
	return func() { c.sources.git.errorStatuses.Delete(repo.getPath()) }
}
