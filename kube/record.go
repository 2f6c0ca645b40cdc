package kube

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/model"
)

const (
	// RecordPrefix is the name prefix of Helm's storage Secrets.
	RecordPrefix = "sh.helm.release.v1."
	// AcceptJSON requests whole objects as JSON.
	AcceptJSON = "application/json"

	acceptMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

	acceptMetadataList = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," +
		"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

var helmStatuses = []model.Status{
	model.Deployed, model.Superseded, model.Failed, model.Uninstalled, model.Uninstalling,
	model.PendingInstall, model.PendingUpgrade, model.PendingRollback,
}

// ParseRecord builds a record from a Secret's metadata. It returns nil if the Secret is not Helm's.
func ParseRecord(secret *metav1.ObjectMeta) *model.Record {
	// Helm gets and creates records by name, so the name takes precedence over the labels.
	suffix, hasPrefix := strings.CutPrefix(secret.Name, RecordPrefix)
	name, revisionText, hasRevision := strings.CutLast(suffix, ".v")
	if !hasPrefix || !hasRevision || name == "" || secret.Labels["owner"] != "helm" {
		return nil
	}
	revision, err := strconv.Atoi(revisionText)
	if err != nil || revision < 1 {
		return nil
	}
	record := &model.Record{
		Storage: model.Key{Namespace: internString(secret.Namespace), Name: name},
		Secret:  secret.Name, UID: string(secret.UID), ResourceVersion: secret.ResourceVersion,
		Revision: revision, Label: model.Status(internString(secret.Labels["status"])),
		CreationTime: secret.CreationTimestamp.UTC(), WriteTime: secret.CreationTimestamp.UTC(),
	}
	if label := secret.Labels["name"]; label != record.Storage.Name {
		record.LabelMismatch = fmt.Sprintf("name is %q, not %q", label, record.Storage.Name)
	}
	if label := secret.Labels["version"]; label != revisionText {
		record.LabelMismatch = fmt.Sprintf("version is %q, not %d", label, revision)
	}
	payloadWriter := parseFieldManagers(record, secret)
	record.InconsistentMetadata = payloadWriter == "" || payloadWriter != record.Writer ||
		!slices.Contains(helmStatuses, record.Label)
	return record
}

// parseFieldManagers sets the writer, write time and creator of record from the managed fields, and returns the manager
// of the payload.
func parseFieldManagers(record *model.Record, secret *metav1.ObjectMeta) (payloadWriter string) {
	for _, entry := range secret.ManagedFields {
		if entry.FieldsV1 == nil {
			continue
		}
		fields := entry.FieldsV1.GetRawBytes()
		if bytes.Contains(fields, []byte(`"f:status"`)) && entry.Time != nil {
			record.Writer = internString(entry.Manager)
			record.WriteTime = entry.Time.UTC()
		}
		if bytes.Contains(fields, []byte(`"f:type"`)) {
			record.Creator = internString(entry.Manager)
		}
		if bytes.Contains(fields, []byte(`"f:release"`)) {
			payloadWriter = entry.Manager
		}
	}
	modifiedAtSeconds, err := strconv.ParseInt(secret.Labels["modifiedAt"], 10, 32)
	if err == nil && record.Writer == "" {
		// An upgrade copies this label from the previous record, so it is only a lower bound.
		record.WriteTime = model.MaxTime(record.WriteTime, time.Unix(modifiedAtSeconds, 0).UTC())
	}
	return payloadWriter
}

// internString deduplicates a string that thousands of records repeat.
func internString(s string) string { return unique.Make(s).Value() }

// ListRecords lists Helm's Secrets by metadata only. resourceVersion "0" permits the watch cache; "" requires a
// consistent read.
func (c *Client) ListRecords(
	ctx context.Context, namespace, selector, resourceVersion string,
) (records []*model.Record, listVersion string, err error) {
	path := ListKnownResources(model.KindSecret)[0].BuildPath(model.Key{Namespace: namespace})
	list, err := c.listMetadata(ctx, path, selector, resourceVersion)
	if err != nil {
		return nil, "", err
	}
	for i := range list.Items {
		if record := ParseRecord(&list.Items[i].ObjectMeta); record != nil {
			records = append(records, record)
		}
	}
	return records, list.ResourceVersion, nil
}
