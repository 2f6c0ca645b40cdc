package snapshot

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"path"
	"slices"
	"strings"

	"hrtop/kube"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/secret"
)

// Write saves one or more sessions. The file contains no values and no manifests, and its messages are masked.
func Write(out io.Writer, sessions ...*watch.Session) error {
	snapshotData := buildSnapshot(sessions[0])
	if len(sessions) > 1 {
		snapshotData = snapshotFile{
			Kind:      FileKind,
			Version:   latestVersion,
			CreatedAt: snapshotData.CreatedAt,
			Clusters:  []snapshotFile{snapshotData},
		}
		for _, session := range sessions[1:] {
			snapshotData.Clusters = append(snapshotData.Clusters, buildSnapshot(session))
		}
	}
	encoder := jsontext.NewEncoder(out, kube.LenientJSON, jsontext.WithIndent(" "))
	return json.MarshalEncode(encoder, snapshotData, json.Deterministic(true))
}

func buildSnapshot(session *watch.Session) snapshotFile {
	snapshotData := snapshotFile{
		Kind:      FileKind,
		Version:   singleClusterVersion,
		Context:   session.Name(),
		CreatedAt: session.Now().UTC(),
	}
	if recording := session.Recording(); recording != nil && recording.Err != nil {
		// The original error can contain the server's address and the output of a credential plugin.
		snapshotData.Error = "it could not be seen when the snapshot was saved"
		return snapshotData
	}
	session.ReadLocked(snapshotData.addCachedObjects)
	compareRefs := func(a, b diagnose.Object) int { return strings.Compare(a.Ref().String(), b.Ref().String()) }
	slices.SortFunc(snapshotData.Objects, compareRefs)
	slices.SortFunc(snapshotData.TrackedObjects, compareRefs)
	slices.SortFunc(snapshotData.Releases, func(a, b releaseDetails) int { return a.Compare(b.ID) })
	slices.SortFunc(snapshotData.Visibilities, func(a, b keyVisibility) int {
		return cmp.Or(
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Cluster, b.Cluster),
		)
	})
	return snapshotData
}

func (f *snapshotFile) addCachedObjects(cache *diagnose.ObjectCache, scope watch.Scope) {
	f.Namespaces = scope.Namespaces
	if scope.Selector != nil {
		f.Selector = scope.Selector.String()
	}
	for watchKey, visibility := range cache.Visibilities() {
		f.Visibilities = append(f.Visibilities, keyVisibility{watchKey, visibility})
	}
	isRecordSaved := map[model.Key]bool{}
	for release := range cache.AllReleases {
		release = release.CopyForSharing()
		redact := newRedactor(release)
		if release.HelmRelease != nil {
			f.Objects = append(f.Objects, diagnose.Object{HelmRelease: sanitizeHelmRelease(release)})
		}
		for _, record := range release.Records {
			if !isRecordSaved[record.Key()] || record.Cluster != "" {
				isRecordSaved[record.Key()] = record.Cluster == ""
				f.Objects = append(f.Objects, diagnose.Object{Record: sanitizeRecord(record, redact)})
			}
		}
		for _, trackedObject := range release.TrackedObjects {
			if trackedObject.Workload != nil {
				f.TrackedObjects = append(f.TrackedObjects, diagnose.Object{Workload: trackedObject.Workload})
			} else if trackedObject.Resource != nil {
				resource := *trackedObject.Resource
				resource.Message = redact(resource.Message)
				f.TrackedObjects = append(f.TrackedObjects, diagnose.Object{Resource: &resource})
			}
		}
		if release.Live != nil || release.Values != nil || release.FailureAnalysis != nil || release.Cluster != "" {
			f.Releases = append(f.Releases, releaseDetails{
				ID:      release.ID,
				Cluster: release.Cluster,
				Values:  release.Values,
				Live: sanitizeLiveState(
					release.Live,
					redact,
				),
				FailureAnalysis: sanitizeFailureAnalysis(release.FailureAnalysis, redact),
			})
		}
	}
	for _, source := range cache.ListSources() {
		redact := newSharedRedactor(cache, source.Ref())
		f.Objects = append(f.Objects, diagnose.Object{Source: sanitizeSource(*source, redact)})
	}
	for _, kustomization := range cache.ListKustomizations() {
		redact := newSharedRedactor(cache, kustomization.Ref())
		f.Objects = append(f.Objects, diagnose.Object{Kustomization: sanitizeKustomization(*kustomization, redact)})
	}
	f.Objects = append(f.Objects, cache.ListControllers()...)
}

// newRedactor masks a release's messages. A release without findings has no masker, so its messages are dropped.
func newRedactor(release *model.Release) func(string) string {
	if release == nil || release.Masker == nil {
		return func(string) string { return "" }
	}
	return release.Redact
}

// newSharedRedactor masks a message of a source or a Kustomization with the secrets of every release that depends on
// ref.
func newSharedRedactor(cache *diagnose.ObjectCache, ref model.Ref) func(string) string {
	var masked []*model.Release
	for _, key := range slices.Concat(cache.ListReleasesBySource(ref), cache.ListReleasesByKustomization(ref)) {
		if release := cache.GetRelease(cache.BuildID(key)); release != nil && release.Masker != nil {
			masked = append(masked, release.CopyForSharing())
		}
	}
	if len(masked) == 0 {
		return newRedactor(nil)
	}
	return func(text string) string {
		for _, release := range masked {
			text = release.Redact(text)
		}
		return text
	}
}

func sanitizeKustomization(k model.Kustomization, redact func(string) string) *model.Kustomization {
	k.Status.Conditions = sanitizeConditions(k.Status.Conditions, func(condition model.Condition) string {
		// The diagnosis rules parse these messages, which contain only object names and revisions.
		switch {
		case condition.Reason == "HealthCheckFailed":
			return cmp.Or(redact(condition.Message), model.ExtractUnhealthyObjects(condition.Message))
		case condition.Reason == "DependencyNotReady" || (condition.Type == model.HealthCheck && !condition.IsFalse()):
			return condition.Message
		default:
			return redact(condition.Message)
		}
	})
	return &k
}

func sanitizeConditions(conditions model.Conditions, redact func(model.Condition) string) model.Conditions {
	conditions = slices.Clone(conditions)
	for i, condition := range conditions {
		// The message for a running action has a fixed format, which the diagnosis rules parse.
		if condition.Type != model.Reconciling || !strings.HasPrefix(condition.Message, "Running '") {
			conditions[i].Message = redact(condition)
		}
	}
	return conditions
}

// obfuscateDigest preserves equality. The real digest would allow a brute-force search for short values.
func obfuscateDigest(digest string) string {
	if algorithm, _, ok := strings.Cut(digest, ":"); ok {
		return algorithm + ":" + secret.ComputeTag(digest)
	}
	return ""
}

// redactRawValue replaces a non-empty field with placeholder, so that only the field's presence is saved.
func redactRawValue(field jsontext.Value, placeholder string) jsontext.Value {
	if len(field) == 0 {
		return nil
	}
	return jsontext.Value(placeholder)
}

func sanitizeHelmRelease(release *model.Release) *model.HelmRelease {
	hr := *release.HelmRelease
	hr.Meta.Annotations.SuspendReason = secret.MaskUserText(release, hr.Meta.Annotations.SuspendReason)
	hr.Spec.Values = nil
	hr.Spec.PostRenderers = redactRawValue(hr.Spec.PostRenderers, "[]")
	hr.Spec.CommonMetadata = redactRawValue(hr.Spec.CommonMetadata, "{}")
	hr.Status.LastAttemptedConfigDigest = obfuscateDigest(hr.Status.LastAttemptedConfigDigest)
	hr.Status.PostRenderersDigest = obfuscateDigest(hr.Status.PostRenderersDigest)
	hr.Status.CommonMetadataDigest = obfuscateDigest(hr.Status.CommonMetadataDigest)
	hr.Status.History = slices.Clone(hr.Status.History)
	for i, snapshot := range hr.Status.History {
		hr.Status.History[i].ConfigDigest = obfuscateDigest(snapshot.ConfigDigest)
	}
	if hr.Spec.Chart != nil {
		kind := hr.Spec.Chart.Kind
		hr.Spec.Chart = &model.ChartTemplate{Kind: kind, Spec: sanitizeSourceSpec(hr.Spec.Chart.Spec, kind)}
	}
	hr.Status.Conditions = sanitizeConditions(hr.Status.Conditions, func(condition model.Condition) string {
		if release.Masker == nil {
			return ""
		}
		return release.RedactCondition(condition)
	})
	return &hr
}

func sanitizeSource(source model.Source, redact func(string) string) *model.Source {
	source.Spec = sanitizeSourceSpec(source.Spec, source.Kind)
	source.Status.Artifact.URL = ""
	source.Status.Conditions = sanitizeConditions(
		source.Status.Conditions,
		func(condition model.Condition) string { return redact(condition.Message) },
	)
	return &source
}

// sanitizeSourceSpec removes the URL, which can contain credentials. An OCIRepository keeps its last segment, the chart
// name.
func sanitizeSourceSpec(spec model.SourceSpec, kind string) model.SourceSpec {
	url := spec.URL
	spec.URL = ""
	if kind == model.KindOCIRepository && url != "" {
		spec.URL = path.Base(url)
	}
	return spec
}

func sanitizeRecord(record model.Record, redact func(string) string) *model.Record {
	if record.Summary != nil {
		summary := *record.Summary
		summary.Description = redact(summary.Description)
		summary.ConfigDigest = obfuscateDigest(summary.ConfigDigest)
		record.Summary = &summary
	}
	return &record
}

func sanitizeLiveState(live *model.LiveState, redact func(string) string) *model.LiveState {
	if live == nil {
		return nil
	}
	stripped := *live
	stripped.Limitation = redact(live.Limitation)
	stripped.CorrectionFailure = redact(live.CorrectionFailure)
	stripped.Objects = slices.Clone(live.Objects)
	for i, object := range stripped.Objects {
		stripped.Objects[i].Message = redact(object.Message)
		stripped.Objects[i].RootCause = redact(object.RootCause)
	}
	return &stripped
}

func sanitizeFailureAnalysis(analysis *model.FailureAnalysis, redact func(string) string) *model.FailureAnalysis {
	if analysis == nil {
		return nil
	}
	stripped := *analysis
	stripped.Event = redact(analysis.Event)
	return &stripped
}
