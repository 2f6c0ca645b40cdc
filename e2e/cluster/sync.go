package cluster

import (
	"cmp"
	"context"
	"fmt"
	"path"
)

// Sync is a Flux Kustomization whose source is a Repo. Only Namespace, Name and Repo are required. To nest
// Kustomizations, push the child's manifest to the parent's Path.
type Sync struct {
	Namespace, Name string
	Repo            Repo
	// Path is the directory that the Kustomization applies, by default the repository root.
	Path string
	// Wait enables health checks for all applied objects, and HealthChecks for specific ones.
	Wait         bool
	HealthChecks []Ref
	// Timeout defaults to 1m. The default Interval is long enough that no periodic reconcile runs during a test.
	Timeout, Interval string
	DependsOn         []Ref
	Prune, Suspend    bool
	// Spec is YAML that is merged into the Kustomization's spec.
	Spec string
}

type syncSpec struct {
	SourceRef    objectReference   `json:"sourceRef"`
	Path         string            `json:"path"`
	Interval     string            `json:"interval"`
	Timeout      string            `json:"timeout"`
	Prune        bool              `json:"prune"`
	Wait         bool              `json:"wait,omitempty"`
	Suspend      bool              `json:"suspend,omitempty"`
	HealthChecks []objectReference `json:"healthChecks,omitempty"`
	DependsOn    []objectReference `json:"dependsOn,omitempty"`
}

type objectReference struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Ref returns the reference to the Kustomization.
func (s Sync) Ref() Ref { return Kustomization.Ref(s.Namespace, s.Name) }

// FilePath returns the repository path of the manifest called name under s.Path.
func (s Sync) FilePath(name string) string { return path.Join(s.Path, name+".yaml") }

// RenderManifest returns the Kustomization as YAML.
func (s Sync) RenderManifest() (string, error) {
	spec := syncSpec{
		SourceRef: objectReference{Kind: GitRepository.Name, Name: s.Repo.Name},
		Path:      "./" + path.Join(s.Path),
		Interval:  cmp.Or(s.Interval, reconcileInterval),
		Timeout:   cmp.Or(s.Timeout, "1m"),
		Prune:     s.Prune, Wait: s.Wait, Suspend: s.Suspend,
	}
	if s.Repo.Namespace != s.Namespace {
		spec.SourceRef.Namespace = s.Repo.Namespace
	}
	for _, ref := range s.HealthChecks {
		spec.HealthChecks = append(spec.HealthChecks, objectReference{
			path.Join(ref.Kind.Group, ref.Kind.Version), ref.Kind.Name, ref.Namespace, ref.Name,
		})
	}
	for _, ref := range s.DependsOn {
		spec.DependsOn = append(spec.DependsOn, objectReference{Namespace: ref.Namespace, Name: ref.Name})
	}
	mergedSpec, err := mergeYAML(toInlineJSON(spec), s.Spec)
	if err != nil {
		return "", fmt.Errorf("spec of %s: %w", s.Ref(), err)
	}
	return fmt.Sprintf(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {namespace: %q, name: %q}
spec: %s
`, s.Namespace, s.Name, mergedSpec), nil
}

// ApplySync applies the Repo and the Kustomization, without waiting for the Kustomization. Call Push first, because a
// missing Path fails the reconcile.
func (c *Cluster) ApplySync(ctx context.Context, s Sync) error {
	manifest, err := s.RenderManifest()
	if err != nil {
		return err
	}
	if err := c.ApplyRepo(ctx, s.Repo); err != nil {
		return err
	}
	if err := c.CreateNamespace(ctx, s.Namespace); err != nil {
		return err
	}
	return c.Apply(ctx, manifest)
}

// PushApps pushes each app's HelmRelease to s.FilePath(app.Name), and returns the SHA. Their namespaces and chart
// sources are applied directly.
func (c *Cluster) PushApps(ctx context.Context, s Sync, apps ...App) (string, error) {
	files := Files{}
	for _, app := range apps {
		manifest, err := c.prepareApp(ctx, app)
		if err != nil {
			return "", err
		}
		files[s.FilePath(app.Name)] = manifest
	}
	return c.PushFiles(ctx, s.Repo, files)
}

// ApplyThroughGit pushes apps, applies the Kustomization, and waits until it is Ready at the new commit.
func (c *Cluster) ApplyThroughGit(ctx context.Context, s Sync, apps ...App) error {
	// A concurrent push would advance the branch past the awaited commit.
	defer lockEntry(&c.sources.reconcileLocks, s.Repo)()
	sha, err := c.PushApps(ctx, s, apps...)
	if err != nil {
		return err
	}
	if err := c.ApplySync(ctx, s); err != nil {
		return err
	}
	_, err = c.WaitForObject(ctx, s.Ref(), IsAppliedAt(sha))
	return err
}

// IsAppliedAt matches a Kustomization that is Ready at a commit.
func IsAppliedAt(sha string) func(FluxObject) bool {
	return func(o FluxObject) bool { return o.IsReady() && o.Status.LastAppliedRevision == FormatRevision(sha) }
}

// HasFailedAt matches a Kustomization whose attempt at a commit has failed.
func HasFailedAt(sha string) func(FluxObject) bool {
	return func(o FluxObject) bool {
		return o.GetCondition("Ready").Status == "False" && o.Status.LastAttemptedRevision == FormatRevision(sha)
	}
}
