package plan

import "hrtop/model"

// Deletions lists the objects that an executed plan has deleted.
type Deletions struct {
	// Deleted objects are absent or terminating. Pending objects still exist, and a controller will delete them.
	Deleted, Pending []model.Deletion
	// Unreadable objects could not be read after the plan.
	Unreadable []model.Deletion
}

// WithDeletions appends deletions to Text, and sets Partial if any of them lost data.
func (o Outcome) WithDeletions(deletions Deletions) Outcome {
	appendObjects := func(label string, objects []model.Deletion) {
		impact := model.Impact{Deletions: objects}
		dataLosses := model.ListDeletedRefs(impact.ListDataLosses())
		if len(objects) > 0 {
			o.Text += " " + label + ": " + joinAllNames(appendUnique(dataLosses, model.ListDeletedRefs(objects))) + "."
		}
		o.Partial = o.Partial || len(dataLosses) > 0
	}
	appendObjects("Deleted", deletions.Deleted)
	appendObjects("Being deleted", deletions.Pending)
	appendObjects("Could not be checked afterwards", model.Impact{Deletions: deletions.Unreadable}.ListDataLosses())
	return o
}
