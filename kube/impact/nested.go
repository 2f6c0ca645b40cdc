package impact

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/record"
)

var errRemoteCluster = errors.New("spec.kubeConfig puts them in another cluster")

// addReleaseObjects adds the objects that helm-controller uninstalls when the HelmRelease parent is deleted.
func (t *traversal) addReleaseObjects(parent target) {
	hr, err := t.readObject[model.HelmRelease](t.ctx, parent.APIVersion, parent.Ref)
	if err != nil {
		t.addReadError(parent.String(), err)
		return
	}
	if hr.Spec.Suspend {
		return // helm-controller skips the uninstall.
	}
	payload, err := t.readNewestPayload(t.ctx, hr)
	if err != nil {
		t.addReadError("the objects of "+parent.String(), err)
	}
	if payload == nil {
		return
	}
	for _, object := range payload.ListDocuments() {
		t.enqueueCascade(parent, target{Object: object, protection: manifestPolicy})
	}
}

// AnalyzeReleaseWorstCase is AnalyzeWorstCase for the objects of a HelmRelease.
func (a *Analyzer) AnalyzeReleaseWorstCase(ctx context.Context, object Object) model.Impact {
	var payload *record.Payload
	hr, err := a.readObject[model.HelmRelease](ctx, object.APIVersion, object.Ref)
	if err == nil {
		payload, err = a.readNewestPayload(ctx, hr)
	}
	switch {
	case err != nil:
		return model.Impact{ReadErrors: []string{describeReadError("the objects of "+object.String(), err)}}
	case payload == nil:
		return model.Impact{}
	default:
		return a.AnalyzeWorstCase(ctx, payload.ListDocuments(), SelectHooks(payload, AnyOperation))
	}
}

// readNewestPayload returns the record that an uninstall reads, or nil if there is none.
func (a *Analyzer) readNewestPayload(ctx context.Context, hr *model.HelmRelease) (*record.Payload, error) {
	if hr.Spec.KubeConfig != nil {
		return nil, errRemoteCluster
	}
	storage := hr.GetInstalledTarget().GetStorageKey()
	selector := model.RecordSelector + ",name=" + storage.Name
	secrets, err := a.listMetadata(ctx, listKey{secretKind, storage.Namespace, selector})
	var newestRecord *model.Record
	for i := range secrets {
		stored := kube.ParseRecord(&secrets[i].ObjectMeta)
		if stored != nil && (newestRecord == nil || stored.Revision > newestRecord.Revision) {
			newestRecord = stored
		}
	}
	if newestRecord == nil {
		return nil, err
	}
	secret, err := a.readObject[corev1.Secret](ctx, "v1", model.Ref{Kind: model.KindSecret, Key: newestRecord.Key()})
	if err != nil {
		return nil, err
	}
	return record.Decode(secret.Data["release"])
}

// ListInventory returns the objects in the inventory of a Kustomization or a HelmRelease.
func ListInventory(inventory model.Inventory) []Object {
	objects := make([]Object, len(inventory.Entries))
	for i, entry := range inventory.Entries {
		group, ref := entry.ParseID()
		// The inventory encodes a colon, as in a role name, as two underscores.
		ref.Name = strings.ReplaceAll(ref.Name, "__", ":")
		objects[i] = Object{APIVersion: schema.GroupVersion{Group: group, Version: entry.Version}.String(), Ref: ref}
	}
	return objects
}

type kustomization struct {
	Spec struct {
		Prune          bool      `json:"prune"`
		Suspend        bool      `json:"suspend"`
		DeletionPolicy string    `json:"deletionPolicy"`
		KubeConfig     *struct{} `json:"kubeConfig"`
	} `json:"spec"`
	Status struct {
		Inventory model.Inventory `json:"inventory"`
	} `json:"status"`
}

func (k *kustomization) prunesOnDeletion() bool {
	switch k.Spec.DeletionPolicy {
	case "", "MirrorPrune":
		return k.Spec.Prune && !k.Spec.Suspend
	case "Orphan":
		return false
	default:
		return !k.Spec.Suspend
	}
}

// addPrunedObjects adds the objects that kustomize-controller deletes when the Kustomization parent is deleted.
func (t *traversal) addPrunedObjects(parent target) {
	live, err := t.readObject[kustomization](t.ctx, parent.APIVersion, parent.Ref)
	switch {
	case err != nil:
		t.addReadError(parent.String(), err)
	case !live.prunesOnDeletion():
	case live.Spec.KubeConfig != nil:
		t.addReadError("the objects of "+parent.String(), errRemoteCluster)
	default:
		for _, object := range ListInventory(live.Status.Inventory) {
			t.enqueueCascade(parent, target{Object: object, protection: pruneMarkers})
		}
	}
}

func hasPruneMarker(live *metav1.PartialObjectMetadata) bool {
	for name, value := range map[string]string{"prune": "disabled", "reconcile": "disabled", "ssa": "ignore"} {
		key := "kustomize.toolkit.fluxcd.io/" + name
		if strings.EqualFold(live.Labels[key], value) || strings.EqualFold(live.Annotations[key], value) {
			return true
		}
	}
	return false
}
