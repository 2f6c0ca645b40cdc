package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// Record is one of Helm's storage Secrets.
type Record struct {
	metav1.ObjectMeta `json:"metadata"`
	Data              struct {
		Release []byte `json:"release"`
	} `json:"data"`
}

// Payload contains the fields of a record's payload that tests read.
type Payload struct {
	Info struct {
		Status      string `json:"status"`
		Description string `json:"description"`
	} `json:"info"`
	Chart struct {
		Metadata struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"metadata"`
	} `json:"chart"`
	Config   Values `json:"config"`
	Manifest string `json:"manifest"`
}

// RecordRef returns the reference to a revision's Secret.
func RecordRef(namespace, release string, revision int) Ref {
	return Secret.Ref(namespace, fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision))
}

// Revision parses the version label. It returns zero if the label is not a number.
func (r Record) Revision() int {
	revision, err := strconv.Atoi(r.Labels["version"])
	if err != nil {
		return 0
	}
	return revision
}

// Status returns the status label, which may differ from the payload's status.
func (r Record) Status() string { return r.Labels["status"] }

// DecodeJSON returns the whole payload, decompressed.
func (r Record) DecodeJSON() ([]byte, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(r.Data.Release)))
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", r.Name, err)
	}
	return io.ReadAll(reader)
}

// DecodePayload decodes the record.
func (r Record) DecodePayload() (Payload, error) {
	var payload Payload
	encoded, err := r.DecodeJSON()
	if err == nil {
		err = json.Unmarshal(encoded, &payload)
	}
	return payload, err
}

// ListRecords returns a release's records, oldest first.
func (c *Cluster) ListRecords(ctx context.Context, namespace, release string) ([]Record, error) {
	records, err := c.List[Record](ctx, Secret, namespace, "owner=helm,name="+release)
	slices.SortFunc(records, func(a, b Record) int { return a.Revision() - b.Revision() })
	return records, err
}

// WaitForRecord waits until a record has the given status label.
func (c *Cluster) WaitForRecord(ctx context.Context, ref Ref, status string) error {
	return WaitUntil(ctx, func() error {
		record, err := c.Get[Record](ctx, ref)
		if err == nil && record.Status() != status {
			err = fmt.Errorf("%s has status %s, expected %s", ref, record.Status(), status)
		}
		return err
	})
}

// PatchPayload applies a YAML merge patch to a record's payload. It does not change the labels.
func (c *Cluster) PatchPayload(ctx context.Context, ref Ref, patch string) error {
	record, err := c.Get[Record](ctx, ref)
	if err != nil {
		return err
	}
	payload, err := record.DecodeJSON()
	if err != nil {
		return err
	}
	if payload, err = mergeYAML(string(payload), patch); err != nil {
		return err
	}
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, err = compressor.Write(payload)
	if err := errors.Join(err, compressor.Close()); err != nil {
		return err
	}
	return c.Patch(
		ctx, ref, fmt.Sprintf("stringData: {release: %q}", base64.StdEncoding.EncodeToString(compressed.Bytes())),
	)
}

// mergeYAML applies a merge patch to a document and returns JSON.
func mergeYAML(document, patch string) ([]byte, error) {
	documentJSON, err := yaml.YAMLToJSON([]byte(document))
	if err != nil || patch == "" {
		return documentJSON, err
	}
	patchJSON, err := yaml.YAMLToJSON([]byte(patch))
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(documentJSON, patchJSON)
}
