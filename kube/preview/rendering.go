package preview

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube/render"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/failure"
	"hrtop/model/flux"
	"hrtop/model/record"
	"hrtop/model/secret"
)

// resolveLookup implements the template function lookup. It returns nil for an object that does not exist.
func (b *builder) resolveLookup(lookup render.Lookup) ([]byte, error) {
	b.UsesLookup = true
	raw, err := b.access.API.Get(b.ctx, lookup.APIVersion, lookup.Ref)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err == nil && lookup.Kind == model.KindSecret {
		for _, document := range record.SplitManifest(string(raw), lookup.Namespace) {
			document.Kind = model.KindSecret // The items of a list omit their kind.
			b.lookupSecrets = append(b.lookupSecrets, document)
		}
	}
	return raw, err
}

// applyRenderResult sets To, the changed objects, the Masker and the failures from result.
func (b *builder) applyRenderResult(result *render.Result, reveal bool) {
	if result.Chart != "" {
		b.To.Chart = result.Chart
		b.To.Version = result.Version
		b.To.AppVersion = result.AppVersion
		b.To.Values = result.Values
	}
	b.Manifest = result.Manifest
	b.To.Documents = record.SplitManifest(result.Manifest, b.Namespace)
	for _, hook := range result.Hooks {
		b.To.HookDocuments = append(b.To.HookDocuments, record.SplitManifest(hook.Manifest, b.Namespace)...)
		b.To.Hooks = append(b.To.Hooks, hook.Hook)
	}

	// The masker builder receives copies, since compareManifests modifies the documents concurrently.
	renderedDocuments := slices.Concat(b.To.Documents, b.To.HookDocuments, b.lookupSecrets)
	previous := slices.Concat(b.From.Documents, b.From.HookDocuments)
	var group sync.WaitGroup
	group.Go(func() {
		if reveal {
			b.Masker = secret.NewPassthroughMasker()
			return
		}
		learner := secret.NewMaskerBuilder(b.Masker, b.values)
		learner.AddRendered(renderedDocuments, b.To.Values)
		learner.AddLookupResults(b.lookupSecrets, previous)
		b.Masker = learner.Build()
	})
	b.Rendered = result.Failure == "" && result.Unknown == ""
	if b.Rendered {
		b.compareManifests(record.SplitManifest(result.SecondManifest, b.Namespace))
		b.Hooks = selectHooks(b.To.Hooks, b.listHookEvents()...)
		b.checkKinds(result.CRDs)
	}
	group.Wait()
	b.addRenderErrors(result)
}

func (b *builder) compareManifests(secondRendering []record.Document) {
	for _, documents := range [][]record.Document{
		b.From.Documents, b.From.HookDocuments, b.To.Documents, b.To.HookDocuments, secondRendering,
	} {
		b.apis.clearClusterScopedNamespaces(documents)
	}
	b.CompareSides(secondRendering)
}

func (b *builder) addRenderErrors(result *render.Result) {
	if result.Failure != "" {
		b.Failures = append(b.Failures, formatFailure(b.Masker, result.Failure))
	}
	if result.RecordSize > render.MaxRecordSize {
		const format = "Helm's record would be too large: %d KiB, and a Secret holds at most %d KiB"
		b.Failures = append(b.Failures, fmt.Sprintf(format, result.RecordSize>>10, render.MaxRecordSize>>10))
	}
	if result.Unknown != "" {
		b.UnknownReasons = append(b.UnknownReasons, b.Masker.MaskText(result.Unknown))
	}
	if result.ResolvesNames && flux.DetectController(b.release).AllowsDNSLookups == flux.Yes {
		b.UnknownReasons = append(
			b.UnknownReasons, "the chart calls getHostByName, which Flux answers and hrtop does not",
		)
	}
}

// formatFailure masks an error from Helm or the API server, and reduces it to its kind, subject, field and detail.
func formatFailure(masker *secret.Masker, message string) string {
	message = masker.MaskText(message)
	part := failure.Parse(message)[0]
	if part.Kind == "" || part.Detail == "" {
		return strings.Join(strings.Fields(message), " ")
	}
	subject := part.Rejector
	if part.Kind == model.TemplateError {
		subject = part.Object.Name
	}
	fields := []string{string(part.Kind), subject, part.Field, part.Detail}
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), ": ")
}

// listHookEvents returns the hook events of the action, in execution order.
func (b *builder) listHookEvents() (events []string) {
	if spec, operation := b.getAction(); !spec.DisableHooks {
		events = []string{"pre-" + operation, "post-" + operation}
	}
	if b.release.HelmRelease.Spec.Test.Enable {
		events = append(events, "test")
	}
	return events
}

// selectHooks returns the hooks of each of events in order. Each result has only the event that selected it.
func selectHooks(hooks []model.Hook, events ...string) (selectedHooks []model.Hook) {
	for _, event := range events {
		for _, hook := range hooks {
			if slices.Contains(hook.Events, event) {
				selectedHooks = append(selectedHooks, model.Hook{
					Kind: hook.Kind, Name: hook.Name, Events: []string{event},
				})
			}
		}
	}
	return selectedHooks
}

// checkKinds sets SkippedCRDs and NewGroups, and fails each kind that is still not served after Flux applies crds.
func (b *builder) checkKinds(crds []render.CRD) {
	for _, crd := range crds {
		if b.job.Capabilities.SkipsCRD(crd) {
			isInstalled := b.apis.InstalledResources[crd.Name]
			b.SkippedCRDs = append(b.SkippedCRDs, changeset.CRD{Name: crd.Name, Installed: isInstalled})
		} else {
			b.NewGroups = append(b.NewGroups, crd.Group)
		}
	}
	for _, document := range b.To.Documents {
		group := schema.FromAPIVersionAndKind(document.APIVersion, "").Group
		if !b.apis.isServed(document) && !slices.Contains(b.NewGroups, group) {
			const format = "the cluster does not serve kind %q in version %q"
			b.RejectObject(document.Ref, fmt.Sprintf(format, document.Kind, document.APIVersion))
		}
	}
	for _, document := range b.From.Documents {
		if !b.apis.isServed(document) && !b.Reinstalls && document.Name != "" {
			const format = "v%d has %s of %s, which the cluster no longer serves, so Helm cannot upgrade from it"
			b.Failures = append(b.Failures, fmt.Sprintf(format, b.From.Revision, document.Ref, document.APIVersion))
			break
		}
	}
}
