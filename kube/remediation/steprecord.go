package remediation

import (
	"context"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/record"
)

// The format of a record's backup. docs/safety.md describes it, and it must stay backward compatible.
const (
	backupSecretType       = "hrtop/set-aside.v1"
	backupOwnerLabel       = "hrtop"
	originalNameAnnotation = "hrtop/original-name"
)

// recordPatch is a JSON merge patch of a record's Secret.
type recordPatch struct {
	Meta struct {
		UID             string `json:"uid"`
		ResourceVersion string `json:"resourceVersion"`
		Labels          struct {
			Status model.Status `json:"status"`
		} `json:"labels,omitzero"`
	} `json:"metadata"`
	Data struct {
		Release []byte `json:"release"`
	} `json:"data"`
}

// readRecord reads the Secret of plannedRecord, and fails if its UID or resourceVersion has changed.
func (e *execution) readRecord(ctx context.Context, plannedRecord model.Record) (*corev1.Secret, error) {
	secret, err := kube.GetObject[corev1.Secret](ctx, e.storageAPI, "v1", newSecretRef(plannedRecord.Key()))
	if err == nil &&
		(string(secret.UID) != plannedRecord.UID || secret.ResourceVersion != plannedRecord.ResourceVersion) {
		return nil, plan.NewRecordChangedError(plannedRecord)
	}
	return secret, convertConflictError(err, plannedRecord)
}

func convertConflictError(err error, plannedRecord model.Record) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return plan.NewRecordChangedError(plannedRecord)
	}
	return err
}

func (e *execution) MarkFailed(ctx context.Context, plannedRecord model.Record) error {
	description := model.UnlockedPrefix + " from " + string(plannedRecord.Status())
	return e.patchRecord(ctx, plannedRecord, model.Failed, func(payload []byte) ([]byte, error) {
		return record.MarkFailed(payload, description)
	})
}

func (e *execution) RewriteRecord(ctx context.Context, step plan.RewriteRecord) error {
	return e.patchRecord(ctx, step.Record, "", func(payload []byte) ([]byte, error) {
		return record.MigrateAPIs(payload, step.Repair.Migrations)
	})
}

// patchRecord edits the payload of plannedRecord, unless its Secret has changed. An empty status keeps the label.
func (e *execution) patchRecord(
	ctx context.Context, plannedRecord model.Record, status model.Status, editPayload func([]byte) ([]byte, error),
) error {
	secret, err := e.readRecord(ctx, plannedRecord)
	if err != nil {
		return err
	}
	var change recordPatch
	change.Meta.UID = plannedRecord.UID
	change.Meta.ResourceVersion = plannedRecord.ResourceVersion
	change.Meta.Labels.Status = status
	change.Data.Release, err = editPayload(secret.Data["release"])
	if err != nil {
		return err
	}
	_, err = e.storageAPI.Patch(ctx, "v1", newSecretRef(plannedRecord.Key()), change)
	return convertConflictError(err, plannedRecord)
}

func (e *execution) CopyRecord(ctx context.Context, plannedRecord model.Record) error {
	secret, err := e.readRecord(ctx, plannedRecord)
	if err != nil {
		return err
	}
	key := plan.BuildBackupKey(plannedRecord)
	backup := corev1.Secret{
		Name: key.Name, Labels: maps.Clone(secret.Labels), Annotations: secret.Annotations,
		Type: backupSecretType, Data: secret.Data,
	}
	backup.Labels["owner"] = backupOwnerLabel
	metav1.SetMetaDataAnnotation(&backup.ObjectMeta, originalNameAnnotation, secret.Name)
	// An interrupted plan may have created the backup already.
	if _, err := e.storageAPI.Create(ctx, "v1", newSecretRef(key), backup); err != nil &&
		!apierrors.IsAlreadyExists(err) {
		return err
	}
	existingBackup, err := kube.GetObject[corev1.Secret](ctx, e.storageAPI, "v1", newSecretRef(key))
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(existingBackup.Data, secret.Data) {
		return fmt.Errorf("data of backup Secret %s differs from the record %s", key, plannedRecord.Key())
	}
	return nil
}

func (e *execution) DeleteRecord(ctx context.Context, plannedRecord model.Record) error {
	ref := newSecretRef(plannedRecord.Key())
	err := e.storageAPI.Delete(
		ctx, "v1", ref, plannedRecord.UID, plannedRecord.ResourceVersion, metav1.DeletePropagationBackground,
	)
	return convertConflictError(err, plannedRecord)
}
