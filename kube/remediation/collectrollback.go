package remediation

import (
	"errors"
	"os/exec"

	"sigs.k8s.io/yaml"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/fielddiff"
	"hrtop/model/plan"
	"hrtop/model/record"
	"hrtop/model/values"
)

func (c *collector) getRollbackFacts(revision int) (facts plan.RollbackFacts, err error) {
	_, err = exec.LookPath("helm")
	facts.HasHelm = err == nil
	target, err := c.access.Records.ReadPayload(c.ctx, *c.release.FindRevision(revision))
	var newest *record.Payload
	if err == nil {
		newest, err = c.access.Records.ReadPayload(c.ctx, *c.release.GetNewestRecord())
	}
	switch {
	case errors.Is(err, kube.ErrNotIncluded):
		return facts, nil // A snapshot has no payloads, and executes no plan.
	case err != nil:
		return facts, err
	}
	facts.WrongNamespaceObjects = c.listObjectsWithoutNamespace(target)
	facts.RestoredFields, facts.RemovedFields = diffFields(target, newest)
	return facts, nil
}

// listObjectsWithoutNamespace returns the namespaced objects in payload that omit metadata.namespace. The Helm CLI uses
// one --namespace for both the records and those objects.
func (c *collector) listObjectsWithoutNamespace(payload *record.Payload) (refs []model.Ref) {
	if c.release.GetTargetNamespace() == c.release.Storage.Namespace {
		return nil
	}
	for _, document := range payload.ListDocuments() {
		for _, unqualifiedDocument := range record.SplitManifest(document.Text, "") {
			if unqualifiedDocument.Name == "" || unqualifiedDocument.Namespace != "" {
				continue
			}
			resource, err := c.access.API.ResolveResource(
				c.ctx, unqualifiedDocument.APIVersion, unqualifiedDocument.Kind,
			)
			if !kube.IsRecordingError(err) && (err != nil || !resource.ClusterScoped) {
				refs = append(refs, unqualifiedDocument.Ref)
			}
		}
	}
	return refs
}

// diffFields returns the fields that only a or only b sets, for the objects that both revisions have.
func diffFields(a, b *record.Payload) (fieldsOnlyInA, fieldsOnlyInB []plan.Field) {
	manifestsByRef := map[model.Ref]string{}
	for _, document := range b.ListDocuments() {
		manifestsByRef[document.Ref] = document.Text
	}
	for _, document := range a.ListDocuments() {
		text, isShared := manifestsByRef[document.Ref]
		if !isShared || text == document.Text {
			continue
		}
		var treeA, treeB values.Tree
		if yaml.Unmarshal([]byte(document.Text), &treeA) != nil || yaml.Unmarshal([]byte(text), &treeB) != nil {
			continue
		}
		for _, path := range fielddiff.ListExtraFields(treeA, treeB) {
			fieldsOnlyInA = append(fieldsOnlyInA, plan.Field{Object: document.Ref, Path: path})
		}
		for _, path := range fielddiff.ListExtraFields(treeB, treeA) {
			fieldsOnlyInB = append(fieldsOnlyInB, plan.Field{Object: document.Ref, Path: path})
		}
	}
	return fieldsOnlyInA, fieldsOnlyInB
}
