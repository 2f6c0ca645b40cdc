package inspect

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/record"
	"hrtop/model/secret"
	"hrtop/model/values"
)

// secretReferences collects the Secrets that a release's pods reference and that its chart looks up.
type secretReferences struct {
	release             *model.Release
	podSecrets, lookups map[model.Key]bool
	// searchedNamespaces are listed, because a lookup there has a computed name or its template is unknown.
	searchedNamespaces map[string]bool
	// outputs are the strings that can contain the result of such a lookup. inputs are the values used to render
	// outputs.
	outputs []string
	inputs  []values.Tree
}

func newSecretReferences(release *model.Release, podSecrets []model.Key) *secretReferences {
	references := &secretReferences{
		release: release, podSecrets: map[model.Key]bool{}, lookups: map[model.Key]bool{},
		searchedNamespaces: map[string]bool{},
	}
	for _, key := range podSecrets {
		references.podSecrets[key] = true
	}
	return references
}

func (r *secretReferences) addRecord(payload *record.Payload) {
	documents := payload.ListDocuments()
	for _, hook := range payload.ListHooks() {
		documents = append(documents, hook.Document)
	}
	renderedRefs := map[model.Ref]bool{}
	for _, document := range documents {
		renderedRefs[document.Ref] = true
	}
	for _, document := range documents {
		for _, key := range secret.ListPodSecrets(document) {
			if !renderedRefs[model.Ref{Kind: model.KindSecret, Key: key}] {
				r.podSecrets[key] = true
			}
		}
	}
	if !r.addLookups(payload) {
		return
	}
	r.inputs = append(r.inputs, payload.Values(), payload.Defaults())
	r.outputs = append(r.outputs, payload.Notes(), payload.BuildSummary().Description)
	for _, document := range documents {
		if document.Kind != model.KindSecret && document.Kind != "CustomResourceDefinition" {
			r.outputs = append(r.outputs, document.Text)
		}
	}
}

// addLookups reports whether the chart may look up a Secret whose name is not a literal.
func (r *secretReferences) addLookups(payload *record.Payload) (needsSearch bool) {
	namespace := payload.Release().Namespace
	calls := payload.Lookups().Calls
	// Subcharts and templates inside values can also call lookup, and a record omits subcharts.
	if payload.HasSubcharts() || containsLookup(payload.Values()) || containsLookup(payload.Defaults()) {
		calls = append(slices.Clip(calls), record.LookupCall{})
	}
	for _, call := range calls {
		if call.Name != "" && !call.NamespaceComputed {
			r.lookups[model.Key{Namespace: cmp.Or(call.Namespace, namespace), Name: call.Name}] = true
			continue
		}
		needsSearch = true
		r.searchedNamespaces[cmp.Or(call.Namespace, namespace)] = true
		if call.NamespaceComputed {
			r.addNamespacesInValues(values.Coalesce(payload.Defaults(), payload.Values()))
		}
	}
	return needsSearch
}

func containsLookup(tree values.Tree) bool {
	for _, leaf := range values.WalkLeaves(tree) {
		if text := values.FormatLeaf(leaf); strings.Contains(text, "{{") && strings.Contains(text, "lookup") {
			return true
		}
	}
	return false
}

func (r *secretReferences) addNamespacesInValues(tree values.Tree) {
	for path, leaf := range values.WalkLeaves(tree) {
		key := strings.ToLower(path.Key())
		name := values.FormatLeaf(leaf)
		if (strings.Contains(key, "namespace") || key == "ns") && len(validation.IsDNS1123Label(name)) == 0 {
			r.searchedNamespaces[name] = true
		}
	}
}

// addUnrecordedFailure covers an attempt that failed before Helm stored its chart, whose lookups are therefore unknown.
func (r *secretReferences) addUnrecordedFailure(maskerBuilder *secret.MaskerBuilder, suppliedValues values.Tree) {
	failure := r.release.HelmRelease.GetCondition(model.Released)
	isUnrecorded := failure.IsFalse() && r.release.FindFailedRecord() == nil && r.release.Visibility.IsListed()
	if isUnrecorded && maskerBuilder.MarkFailureSearched(failure.Message) {
		r.searchedNamespaces[r.release.GetTargetNamespace()] = true
		r.outputs = append(r.outputs, failure.Message)
		r.inputs = append(r.inputs, suppliedValues)
	}
}

func (i *Inspector) collectReferencedSecrets(
	ctx context.Context,
	maskerBuilder *secret.MaskerBuilder,
	references *secretReferences,
) {
	var podSecrets, lookups []secret.ExternalSecret
	var waitGroup sync.WaitGroup
	waitGroup.Go(func() { podSecrets = i.ReadSecrets(ctx, slices.Collect(maps.Keys(references.podSecrets))) })
	waitGroup.Go(func() { lookups = i.ReadSecrets(ctx, slices.Collect(maps.Keys(references.lookups))) })
	namespaces := slices.Collect(maps.Keys(references.searchedNamespaces))
	candidates := make([][]secret.ExternalSecret, len(namespaces))
	parallel.ForEach(len(namespaces), maxConcurrentReads, func(n int) {
		candidates[n] = i.listSecrets(ctx, namespaces[n])
	})
	waitGroup.Wait()
	maskerBuilder.AddPodSecrets(podSecrets...)
	maskerBuilder.AddLookupSecrets(lookups...)
	maskerBuilder.AddLookupCandidates(slices.Concat(candidates...), references.outputs, references.inputs...)
}

// getTargetReader returns the reader of the cluster that holds the release's objects.
func (i *Inspector) getTargetReader() kube.Reader {
	if remote, ok := i.api.(interface{ TargetReader() kube.Reader }); ok {
		return remote.TargetReader()
	}
	return i.api
}

// ReadSecrets reads Secrets from the cluster that holds the release's objects.
func (i *Inspector) ReadSecrets(ctx context.Context, keys []model.Key) []secret.ExternalSecret {
	secrets := make([]secret.ExternalSecret, len(keys))
	parallel.ForEach(len(keys), maxConcurrentReads, func(n int) {
		externalSecret, err := readSecret(ctx, i.getTargetReader(), keys[n])
		externalSecret.Unreadable = err != nil && !isAbsent(err)
		secrets[n] = externalSecret
	})
	return secrets
}

// isAbsent reports whether a read failed because neither the cluster nor the file has the object.
func isAbsent(err error) bool {
	return apierrors.IsNotFound(err) || errors.Is(err, kube.ErrNotIncluded)
}

func readSecret(ctx context.Context, reader kube.Reader, key model.Key) (secret.ExternalSecret, error) {
	object, err := kube.GetObject[secretObject](ctx, reader, "v1", model.Ref{Kind: model.KindSecret, Key: key})
	if err != nil {
		return secret.ExternalSecret{Key: key}, err
	}
	lastWrite := object.Meta.GetLastWriteTime(func(*model.ManagedFields) bool { return true })
	writeTime := model.MaxTime(object.Meta.CreationTimestamp, lastWrite)
	return secret.ExternalSecret{Key: key, Data: object.Data, WriteTime: writeTime}, nil
}

// listSecrets returns a namespace's Secrets other than Helm's records, or nil if they cannot be listed.
func (i *Inspector) listSecrets(ctx context.Context, namespace string) (secrets []secret.ExternalSecret) {
	watchKey := model.WatchKey{Kind: model.KindSecret, Namespace: namespace}
	options := metav1.ListOptions{LabelSelector: "owner!=helm", ResourceVersion: "0"}
	items, _ := i.getTargetReader().List(ctx, "v1", watchKey, options)
	for _, item := range items {
		var object secretObject
		if json.Unmarshal(item, &object, kube.LenientJSON) == nil {
			secrets = append(secrets, secret.ExternalSecret{Key: object.Meta.Key(), Data: object.Data})
		}
	}
	return secrets
}
