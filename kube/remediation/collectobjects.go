package remediation

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/plan"
	"hrtop/model/secret"
)

func (c *collector) listLiveObjects(revision int) plan.Objects {
	storedRecord := *c.release.FindRevision(revision)
	live := c.access.Objects.ReadLiveState(c.ctx, c.release, storedRecord, false)
	c.maskEdits(live.Objects, storedRecord)
	return plan.Objects{Items: live.Objects, IsComplete: live.Limitation == ""}
}

// maskEdits masks both values of a field if the desired value is a secret, since the masker does not include the live
// value.
func (c *collector) maskEdits(objects []model.Object, storedRecord model.Record) {
	const maxLength = 80
	var masker *secret.Masker
	formatValue := func(value string) string {
		maskedRunes := []rune(masker.MaskConfig(value))
		if len(maskedRunes) > maxLength {
			return string(maskedRunes[:maxLength]) + "…"
		}
		return string(maskedRunes)
	}
	for _, object := range objects {
		for i := range object.Edits {
			if masker == nil {
				masker = c.access.Records.BuildMasker(c.ctx, c.release, []model.Record{storedRecord})
			}
			edit := &object.Edits[i]
			isSecretValue := object.Kind == model.KindSecret || masker.MaskConfig(edit.Desired) != edit.Desired
			if isSecretValue || secret.IsSensitiveField(edit.Name, edit.Desired) ||
				secret.IsSensitiveField(edit.Name, edit.Live) {
				edit.Live = secret.ComputeTag(edit.Live)
				edit.Desired = secret.ComputeTag(edit.Desired)
			} else {
				edit.Live = formatValue(edit.Live)
				edit.Desired = formatValue(edit.Desired)
			}
		}
	}
}

func (c *collector) detectDrift() *model.LiveState {
	if newest := c.release.GetNewestRecord(); newest != nil {
		return c.access.Objects.ReadLiveState(c.ctx, c.release, *newest, true)
	}
	return nil
}

type inventory struct {
	Status struct {
		Inventory model.Inventory `json:"inventory"`
	} `json:"status"`
}

func (i *inventory) listObjects() []impact.Object { return impact.ListInventory(i.Status.Inventory) }

func (c *collector) listInventoryObjects() plan.Objects {
	hr := c.release.HelmRelease
	releaseAPI := c.cluster.API()
	if c.release.Visibility.State == model.Remote {
		return plan.Objects{}
	}
	releaseInventory, err := kube.GetObject[inventory](c.ctx, releaseAPI, hr.APIVersion, newHelmReleaseRef(hr))
	if err != nil {
		return plan.Objects{}
	}
	entries := releaseInventory.listObjects()
	objects := make([]model.Object, len(entries))
	parallel.ForEach(len(entries), maxConcurrency, func(i int) {
		objects[i] = model.Object{
			APIVersion: entries[i].APIVersion, Ref: entries[i].Ref, Health: model.HealthUnreadable,
		}
		_, err := c.analyzer.ReadMetadata(c.ctx, objects[i].APIVersion, objects[i].Ref)
		if err == nil {
			objects[i].Health = model.Healthy
		} else if apierrors.IsNotFound(err) {
			objects[i].Health = model.Missing
		}
	})
	hasUnreadableObject := slices.ContainsFunc(objects, func(object model.Object) bool {
		return object.Health == model.HealthUnreadable
	})
	return plan.Objects{Items: objects, IsComplete: !hasUnreadableObject}
}
