package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hrtop/e2e/cluster"
)

var recordedKinds = slices.Concat(cluster.FluxKinds, []cluster.Kind{
	cluster.Secret, cluster.ConfigMap, cluster.Deployment, cluster.Service, cluster.Job, cluster.Pod, cluster.Event,
})

// recordedObject is a raw object, with the fields that determine whether it is recorded.
type recordedObject struct {
	Kind     string `json:"kind"`
	Type     string `json:"type"`
	Metadata struct {
		Namespace string            `json:"namespace"`
		Name      string            `json:"name"`
		Labels    map[string]string `json:"labels"`
	} `json:"metadata"`
	InvolvedObject struct {
		Kind string `json:"kind"`
	} `json:"involvedObject"`

	raw json.RawMessage
}

func (r recordedObject) shouldRecord() bool {
	switch {
	case r.Metadata.Namespace == "default" || r.Metadata.Namespace == "kube-system":
		return false
	case r.Kind == cluster.Secret.Name:
		return !strings.HasSuffix(r.Metadata.Name, "-kubeconfig")
	case r.Kind == cluster.Event.Name:
		// Omit the sources' Normal events, which would be a third of the file.
		return r.InvolvedObject.Kind == cluster.HelmRelease.Name || r.Type == "Warning"
	}
	return true
}

// listHeader contains the fields that precede a recording's items.
type listHeader struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	RecordedAt string           `json:"recordedAt"`
	Incident   *fixtureIncident `json:"incident,omitempty"`
}

// demoTime is the current time of every shifted recording, so that the demo's clusters share one clock.
var demoTime = time.Date(2027, 1, 4, 15, 20, 0, 0, time.UTC)

// recordCluster writes the whole cluster to one file. It shifts the timestamps unless timeShift is nil.
func recordCluster(ctx context.Context, c *cluster.Cluster, path string, timeShift shift) error {
	objects, err := collectObjects(ctx, c, recordedKinds, "")
	if err != nil {
		return err
	}
	now := time.Now().Truncate(time.Second)
	if timeShift == nil {
		return writeList(c, path, now, nil, objects)
	}
	timeShift = timeShift.withOffset(now.Sub(demoTime))
	for i := range objects {
		if objects[i].raw, err = timeShift.shiftJSON(objects[i].raw); err != nil {
			return err
		}
	}
	return writeList(c, path, demoTime, nil, objects)
}

// collectObjects lists the objects to record in namespace, or in all namespaces if it is empty.
func collectObjects(
	ctx context.Context, c *cluster.Cluster, kinds []cluster.Kind, namespace string,
) ([]recordedObject, error) {
	var objects []recordedObject
	for _, kind := range kinds {
		items, err := c.List[json.RawMessage](ctx, kind, namespace, "")
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			object := recordedObject{raw: item}
			if err := json.Unmarshal(item, &object); err != nil {
				return nil, err
			}
			if object.shouldRecord() {
				objects = append(objects, object)
			}
		}
	}
	return objects, nil
}

// writeList writes a List as kubectl prints it, but with one item on each line.
func writeList(
	c *cluster.Cluster, path string, recordedAt time.Time, incident *fixtureIncident, objects []recordedObject,
) error {
	header, err := json.Marshal(listHeader{
		APIVersion: "v1", Kind: "List", RecordedAt: recordedAt.UTC().Format(time.RFC3339), Incident: incident,
	})
	if err != nil {
		return err
	}
	items := make([][]byte, len(objects))
	for i, object := range objects {
		items[i] = bytes.ReplaceAll(object.raw, []byte(c.Dir), []byte("/tmp"))
		if err := rejectPrivateData(c, object.Kind, items[i]); err != nil {
			return fmt.Errorf("%s %s/%s: %w", object.Kind, object.Metadata.Namespace, object.Metadata.Name, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	list := fmt.Appendf(
		nil, `%s,"items":[`+"\n%s\n]}\n", bytes.TrimSuffix(header, []byte("}")), bytes.Join(items, []byte(",\n")),
	)
	return os.WriteFile(path, list, 0o644)
}

// rejectPrivateData returns an error if object contains credentials or local paths, because the recording is committed.
func rejectPrivateData(c *cluster.Cluster, kind string, object []byte) error {
	texts := [][]byte{object}
	if kind == cluster.Secret.Name {
		var secret struct {
			Data map[string][]byte `json:"data"`
		}
		if err := json.Unmarshal(object, &secret); err != nil {
			return err
		}
		texts = slices.AppendSeq(texts, maps.Values(secret.Data))
	}
	for description, privateValue := range map[string]string{
		"the admin's token": c.Admin.Token, "a kubeconfig": "current-context", "a private key": "PRIVATE KEY",
		"the cluster's directory": c.Dir, "the tools' directory": string(c.Tools),
	} {
		if slices.ContainsFunc(texts, func(text []byte) bool { return bytes.Contains(text, []byte(privateValue)) }) {
			return fmt.Errorf("object contains %s", description)
		}
	}
	return nil
}
