package snapshot

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"hrtop/kube"
	"hrtop/kube/objectfile"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/diagnose"
)

const (
	// FileKind is the kind of a snapshot file.
	FileKind = "HrtopSnapshot"
	// latestVersion must be incremented, with a migration in decodeSnapshot, when a JSON name in model changes its
	// meaning.
	latestVersion = 3
	// singleClusterVersion is written for one cluster, so that older versions of hrtop can read the file.
	singleClusterVersion = 2
)

// snapshotFile is the stored format. It contains only the input of the diagnosis rules.
type snapshotFile struct {
	Kind         string            `json:"kind"`
	Version      int               `json:"version"`
	Context      string            `json:"context"`
	CreatedAt    time.Time         `json:"taken"`
	Namespaces   []string          `json:"namespaces,omitempty"`
	Selector     string            `json:"selector,omitzero"`
	Visibilities []keyVisibility   `json:"sights"`
	Objects      []diagnose.Object `json:"objects"`
	Releases     []releaseDetails  `json:"releases,omitempty"`
	// TrackedObjects holds workloads and custom resources. The field is separate from Objects so that older versions
	// ignore it.
	TrackedObjects []diagnose.Object `json:"tracked,omitempty"`
	// Error is set if one of several clusters could not be read.
	Error string `json:"problem,omitzero"`
	// Clusters holds the snapshots of several clusters. Objects is then empty.
	Clusters []snapshotFile `json:"clusters,omitempty"`
}

type keyVisibility struct {
	model.WatchKey
	model.Visibility
}

// releaseDetails holds the results of inspecting a release.
type releaseDetails struct {
	model.ID
	Cluster         string                 `json:"cluster,omitzero"`
	Live            *model.LiveState       `json:"live,omitzero"`
	Values          *model.ValuesCheck     `json:"valuesFrom,omitzero"`
	FailureAnalysis *model.FailureAnalysis `json:"inquiry,omitzero"`
}

func decodeSnapshot(raw []byte) (*watch.Recording, error) {
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(raw, &header, kube.LenientJSON); err != nil || header.Version < 1 {
		return nil, errors.New("invalid snapshot: version is missing")
	}
	if header.Version > latestVersion {
		const format = "snapshot has format %d, and this hrtop reads up to format %d; upgrade hrtop"
		return nil, fmt.Errorf(format, header.Version, latestVersion)
	}
	var snapshotData snapshotFile
	if err := json.Unmarshal(raw, &snapshotData, kube.LenientJSON); err != nil {
		return nil, fmt.Errorf("invalid snapshot: %w", objectfile.NewTypeError(objectfile.Position{Line: 1}, err))
	}
	if snapshotData.Version == 1 {
		snapshotData.migrateFormat1()
	}
	recording, err := snapshotData.buildRecording()
	if err != nil {
		return nil, err
	}
	for _, cluster := range snapshotData.Clusters {
		clusterRecording, err := cluster.buildRecording()
		if err != nil {
			return nil, err
		}
		hasSameName := func(other *watch.Recording) bool { return other.Name == clusterRecording.Name }
		if slices.ContainsFunc(recording.Clusters, hasSameName) {
			return nil, fmt.Errorf("invalid snapshot: duplicate context %q", clusterRecording.Name)
		}
		recording.Clusters = append(recording.Clusters, clusterRecording)
	}
	return recording, nil
}

func (f *snapshotFile) buildRecording() (*watch.Recording, error) {
	if f.Error != "" {
		return &watch.Recording{Name: f.Context, Now: f.CreatedAt, Err: errors.New(f.Error)}, nil
	}
	selector, err := labels.Parse(f.Selector)
	if err != nil {
		return nil, errors.New("invalid snapshot: selector is not a label selector")
	}
	recording := &watch.Recording{
		Name: f.Context, Now: f.CreatedAt, Reader: kube.MaskedReader{Reader: objectStore{}},
		Objects:      slices.Concat(f.Objects, f.TrackedObjects),
		Visibilities: map[model.WatchKey]model.Visibility{}, Live: map[model.ID]*model.LiveState{},
		Values: map[model.ID]*model.ValuesCheck{}, FailureAnalyses: map[model.ID]*model.FailureAnalysis{},
		Scope: watch.Scope{Namespaces: f.Namespaces, Selector: selector, StorageContexts: map[model.Key]string{}},
	}
	if slices.Contains(recording.Objects, diagnose.Object{}) {
		return nil, errors.New("invalid snapshot: objects has an empty entry")
	}
	for _, visibility := range f.Visibilities {
		if visibility.State != model.Loading {
			recording.Visibilities[visibility.WatchKey] = visibility.Visibility
		}
	}
	for _, details := range f.Releases {
		recording.Live[details.ID] = details.Live
		recording.Values[details.ID] = details.Values
		recording.FailureAnalyses[details.ID] = details.FailureAnalysis
		if details.Cluster != "" {
			recording.Scope.StorageContexts[details.Key] = details.Cluster
		}
	}
	return recording, nil
}

// migrateFormat1 sets the fields that format 1 lacks to the values that its writer assumed.
func (f *snapshotFile) migrateFormat1() {
	for _, object := range f.Objects {
		if object.Record != nil && object.Record.IsReadable() {
			object.Record.Summary.SetDescription(object.Record.Summary.Description)
		}
		if object.HelmRelease == nil {
			continue
		}
		for i := range object.HelmRelease.Status.History {
			snapshot := &object.HelmRelease.Status.History[i]
			snapshot.APIVersion = "v2"
			if object.HelmRelease.GetCondition(model.TestSuccess).Type != "" {
				snapshot.Tests = map[string]model.TestRun{}
			}
		}
	}
}
