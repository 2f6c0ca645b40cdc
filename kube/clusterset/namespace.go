package clusterset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agnivade/levenshtein"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/model"
)

// UnknownNamespace is a requested namespace that has no release and is not known to exist.
type UnknownNamespace struct {
	Namespace string
	// CheckErr is the error that prevented the check. Nil means that the namespace does not exist.
	CheckErr error
	// Suggestion is an existing namespace with a similar name, or "".
	Suggestion string

	clusterName string
	isRecording bool
}

func (n UnknownNamespace) Error() string {
	message := fmt.Sprintf("%s has no namespace %s", n.clusterName, n.Namespace)
	switch {
	case n.CheckErr != nil:
		return fmt.Sprintf("whether namespace %s exists could not be checked: %v", n.Namespace, n.CheckErr)
	case n.isRecording:
		message = fmt.Sprintf("the recording of %s has nothing in namespace %s", n.clusterName, n.Namespace)
	}
	if n.Suggestion != "" {
		message += "; did you mean " + n.Suggestion + "?"
	}
	return message
}

// CheckNamespaces returns the entries of namespaces that may not exist, since a list request cannot distinguish a
// missing namespace from an empty one. The cluster must be loaded. A namespace that has a release requires no request.
func (c *Cluster) CheckNamespaces(ctx context.Context, namespaces []string) (unknownNamespaces []UnknownNamespace) {
	if len(namespaces) == 0 {
		return nil
	}
	releases := c.ListReleases()
	for _, namespace := range namespaces {
		isInNamespace := func(release *model.Release) bool { return release.ID.Namespace == namespace }
		if slices.ContainsFunc(releases, isInNamespace) {
			continue
		}
		check := c.checkRecordedNamespace
		if c.IsLive() {
			check = c.checkLiveNamespace
		}
		if unknown := check(ctx, namespace); unknown != nil {
			unknownNamespaces = append(unknownNamespaces, *unknown)
		}
	}
	return unknownNamespaces
}

func (c *Cluster) getNamespace(ctx context.Context, name string) error {
	_, err := c.API().Get(ctx, "v1", model.Ref{Kind: kube.KindNamespace, Name: name})
	return err
}

func (c *Cluster) checkLiveNamespace(ctx context.Context, namespace string) *UnknownNamespace {
	err := c.getNamespace(ctx, namespace)
	if err == nil {
		return nil
	}
	unknown := &UnknownNamespace{Namespace: namespace, clusterName: c.DisplayName()}
	if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		unknown.CheckErr = c.client.ExplainError(err)
		return unknown
	}
	// The permission to either get or list namespaces is sufficient.
	names, listErr := c.listLiveNamespaces(ctx)
	switch {
	case !apierrors.IsForbidden(err):
	case listErr != nil:
		unknown.CheckErr = errors.New("no permission to get namespaces")
	case slices.Contains(names, namespace):
		return nil
	}
	unknown.Suggestion = findSimilarName(namespace, names)
	return unknown
}

func (c *Cluster) checkRecordedNamespace(ctx context.Context, namespace string) *UnknownNamespace {
	names := slices.Clone(c.recording.Scope.Namespaces)
	for _, object := range c.recording.Objects {
		names = append(names, object.Ref().Namespace)
	}
	if slices.Contains(names, namespace) || (c.recording.Reader != nil && c.getNamespace(ctx, namespace) == nil) {
		return nil
	}
	return &UnknownNamespace{
		Namespace: namespace, Suggestion: findSimilarName(namespace, names), clusterName: c.Name(), isRecording: true,
	}
}

// findSimilarName returns the candidate with the smallest edit distance from name, if that is 1 or 2, or else "".
// For a name shorter than three characters the limit is 1.
func findSimilarName(name string, candidates []string) (similarName string) {
	maxDistance := min(2, len(name)/3+1)
	for _, candidate := range sortUnique(candidates) {
		if distance := levenshtein.ComputeDistance(name, candidate); distance > 0 && distance <= maxDistance {
			similarName = candidate
			maxDistance = distance - 1
		}
	}
	return similarName
}

// ListNamespaces returns the cluster's namespaces, or nil without permission.
// For a recording it returns the namespaces of its HelmReleases.
func (c *Cluster) ListNamespaces(ctx context.Context) (namespaces []string) {
	if c.IsLive() {
		namespaces, _ = c.listLiveNamespaces(ctx)
		return namespaces
	}
	for _, key := range c.listRecordedKeys() {
		if !slices.Contains(namespaces, key.Namespace) {
			namespaces = append(namespaces, key.Namespace)
		}
	}
	return namespaces
}

func (c *Cluster) listLiveNamespaces(ctx context.Context) (namespaces []string, err error) {
	keys, err := c.client.ListNames(ctx, model.WatchKey{Kind: kube.KindNamespace})
	for _, key := range keys {
		namespaces = append(namespaces, key.Name)
	}
	return namespaces, err
}
