package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"hrtop/kube"
	"hrtop/kube/objectfile"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/diagnose"
)

// kubectlDump collects the objects of files that kubectl wrote.
type kubectlDump struct {
	recordedAt   time.Time
	entries      []*entry
	entriesByRef map[model.Ref]*entry
	store        objectStore
	// unlistedCoverage is the coverage of the objects outside any List, across all files.
	unlistedCoverage *coverage
	coverages        []*coverage
	// currentFile is the batch of the file that is being read.
	currentFile *batch
	// newestTime is the latest timestamp of any object.
	newestTime time.Time
}

// entry is an object that the diagnosis rules read.
type entry struct {
	diagnose.Object
	header   objectfile.Header
	position objectfile.Position
	batch    *batch
}

// batch holds objects that were saved at the same time: one List, or the remaining objects of a file.
type batch struct {
	file       string
	coverage   *coverage
	newestTime time.Time
}

func newDump() *kubectlDump {
	unlistedCoverage := newCoverage()
	return &kubectlDump{
		entriesByRef:     map[model.Ref]*entry{},
		store:            objectStore{},
		unlistedCoverage: unlistedCoverage,
		coverages:        []*coverage{unlistedCoverage},
	}
}

func (d *kubectlDump) addDocument(document objectfile.Document) error {
	if d.currentFile == nil || d.currentFile.file != document.File {
		d.currentFile = &batch{file: document.File, coverage: d.unlistedCoverage}
	}
	header := document.Header
	position := objectfile.Position{Line: document.Line}
	if header.Kind == "" && header.Items != nil {
		return objectfile.NewFormatError(
			"input is truncated: the list at line %d lacks its kind, which kubectl prints last",
			position.Line,
		)
	}
	if !header.IsList() {
		// Clone, so that one object does not retain the content of the whole file.
		header.Raw = header.Raw.Clone()
		return d.addObject(header, position, d.currentFile)
	}
	if !header.RecordedAt.IsZero() {
		d.recordedAt = header.RecordedAt
	}
	list := &batch{file: d.currentFile.file, coverage: newCoverage()}
	list.coverage.isComplete = !header.RecordedAt.IsZero()
	d.coverages = append(d.coverages, list.coverage)
	return d.addItems(header, position, list)
}

func (d *kubectlDump) addItems(list objectfile.Header, position objectfile.Position, parentBatch *batch) error {
	// jq --slurp produces an array of Lists. No tool nests them deeper.
	isTopLevel := position.Item == 0
	for i, item := range list.Items {
		if isTopLevel {
			position.Item = i + 1
		}
		header, err := objectfile.DecodeHeader(item, position)
		if err != nil {
			return err
		}
		// The items of a typed list from the API server omit kind and apiVersion.
		header.Kind = cmp.Or(header.Kind, strings.TrimSuffix(list.Kind, objectfile.ListSuffix))
		header.APIVersion = cmp.Or(header.APIVersion, list.APIVersion)
		if isTopLevel && header.IsList() {
			err = d.addItems(header, position, parentBatch)
		} else {
			err = d.addObject(header, position, parentBatch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *kubectlDump) addObject(header objectfile.Header, position objectfile.Position, parentBatch *batch) error {
	ref := model.Ref{Kind: header.Kind, Key: header.Meta.Key}
	switch {
	case strings.HasPrefix(header.APIVersion, "kustomize.config.k8s.io/"):
		return nil // Most manifest directories contain a kustomization.yaml.
	case ref.Kind == "" || ref.Name == "":
		return objectfile.NewFormatError("%s is not a Kubernetes object: it has no kind or no name", position)
	case len(kube.ListKnownResources(header.Kind)) > 0 && header.APIVersion == "":
		return objectfile.NewFormatError("%s has no apiVersion", position)
	}
	parentBatch.newestTime = model.MaxTime(parentBatch.newestTime, findNewestTime(header.Raw))
	d.newestTime = model.MaxTime(d.newestTime, parentBatch.newestTime)
	switch {
	case isWatchedKind(header):
		return d.addWatchedObject(header, position, parentBatch)
	case strings.HasPrefix(
		strings.ToLower(header.APIVersion), kube.ListKnownResources(model.KindHelmRelease)[0].Group+"/",
	):
		// Skipping this object would silently omit a release.
		return objectfile.NewFormatError(
			"%s is in helm-controller's API group, but has a kind or an API version that this hrtop does not know",
			position,
		)
	case len(kube.ListKnownResources(header.Kind)) == 0 || header.APIVersion == "v1" || header.APIVersion == "apps/v1":
		d.store[ref] = storedObject{raw: header.Raw, labels: header.Meta.Labels}
	}
	return nil
}

func (d *kubectlDump) addWatchedObject(
	header objectfile.Header,
	position objectfile.Position,
	parentBatch *batch,
) error {
	object, ok, err := watch.DecodeObject(model.WatchKey{Kind: header.Kind}, header.Raw)
	if err != nil && header.Kind != model.KindDeployment {
		return objectfile.NewTypeError(position, err)
	}
	if object.Source != nil {
		object.Source.Kind = header.Kind
	}
	// A Deployment without a status would appear to have no pods.
	if !ok || (object.Controller != nil && !header.HasStatus()) {
		d.store[model.Ref{Kind: header.Kind, Key: header.Meta.Key}] = storedObject{
			raw:    header.Raw,
			labels: header.Meta.Labels,
		}
		return nil
	}
	if header.Meta.Namespace == "" && !header.HasStatus() {
		// A manifest often gets its namespace from a Kustomization.
		if object.HelmRelease != nil {
			object.HelmRelease.Meta.Namespace = "default"
		} else if object.Source != nil {
			object.Source.Meta.Namespace = "default"
		} else if object.Kustomization != nil {
			object.Kustomization.Meta.Namespace = "default"
		}
	}
	ref := object.Ref()
	if ref.Namespace == "" {
		return objectfile.NewFormatError("%s has no namespace", position)
	}
	if object.Controller == nil {
		parentBatch.coverage.addRef(ref)
	}
	if object.Record != nil {
		d.newestTime = model.MaxTime(d.newestTime, object.Record.WriteTime)
	}
	newEntry := &entry{Object: object, header: header, position: position, batch: parentBatch}
	switch existingEntry := d.entriesByRef[ref]; {
	case existingEntry == nil:
		d.entriesByRef[ref] = newEntry
		d.entries = append(d.entries, newEntry)
	case !isSameVersion(existingEntry.header, header):
		return objectfile.NewFormatError(
			"%s and %s%s are the same %s in different states; keep one",
			position,
			existingEntry.position,
			existingEntry.formatFileSuffix(parentBatch),
			header.Kind,
		)
	case isMoreComplete(header, existingEntry.header):
		*existingEntry = *newEntry
	}
	return nil
}

// formatFileSuffix returns a message suffix with the entry's file name, unless other is from the same file.
func (e *entry) formatFileSuffix(other *batch) string {
	if e.batch.file == other.file {
		return ""
	}
	return " of " + e.batch.file
}

// isSameVersion reports whether a and b have the same resourceVersion or, without one, the same content.
func isSameVersion(a, b objectfile.Header) bool {
	if a.Meta.ResourceVersion != "" || b.Meta.ResourceVersion != "" {
		return a.Meta.ResourceVersion == b.Meta.ResourceVersion
	}
	first := a.Raw.Clone()
	second := b.Raw.Clone()
	return first.Canonicalize() == nil && second.Canonicalize() == nil && slices.Equal(first, second)
}

// isMoreComplete prefers the copy with the newer API version, and then the larger one.
func isMoreComplete(a, b objectfile.Header) bool {
	return cmp.Or(cmp.Compare(findVersionIndex(b), findVersionIndex(a)), cmp.Compare(len(a.Raw), len(b.Raw))) > 0
}

// findVersionIndex returns 0 for the newest API version of a kind, and -1 for an unknown one.
func findVersionIndex(header objectfile.Header) int {
	return slices.IndexFunc(
		kube.ListKnownResources(header.Kind),
		func(resource kube.Resource) bool { return resource.GroupVersion().String() == header.APIVersion },
	)
}

var watchedKinds = slices.Sorted(maps.Keys(model.Kinds))

// isWatchedKind distinguishes Flux's kinds from kinds of the same name in other API groups.
func isWatchedKind(header objectfile.Header) bool {
	return slices.Contains(watchedKinds, header.Kind) && findVersionIndex(header) >= 0
}

func (d *kubectlDump) buildRecording(now time.Time) (*watch.Recording, error) {
	if !slices.ContainsFunc(d.entries, func(e *entry) bool { return e.HelmRelease != nil || e.Record != nil }) {
		return nil, objectfile.NewFormatError("input contains no HelmRelease and no Helm record")
	}
	for _, e := range d.entries {
		d.store[e.Ref()] = storedObject{raw: e.header.Raw, labels: e.header.Meta.Labels}
	}
	recording := &watch.Recording{Now: d.recordedAt, Visibilities: computeVisibilities(d.coverages), Reader: d.store}
	if d.recordedAt.IsZero() {
		recording.Now = now
		if !d.newestTime.IsZero() && d.newestTime.Before(now) {
			recording.Now, recording.Undated = d.newestTime, true
		}
		d.preventLeaseExpiry(recording.Now)
		d.markRedactedRecords()
	} else {
		recording.Objects = d.decodeWorkloads()
	}
	for _, e := range d.entries {
		recording.Objects = append(recording.Objects, e.Object)
	}
	return recording, nil
}
