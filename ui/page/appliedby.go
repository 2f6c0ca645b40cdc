package page

import (
	"slices"

	"hrtop/model"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// addAppliedBy adds the Kustomizations between Git and the HelmRelease, outermost first.
func (c *chainLayout) addAppliedBy() {
	c.addLines(nil, text.Accent.Render("Applied by"))
	owner, hasOwner := c.Release.FindExternalOwner()
	switch {
	case hasOwner:
		c.addAnchor("owner")
		if ownerRelease := c.FindRelease(owner.Key); ownerRelease != nil && owner.Kind == model.KindHelmRelease {
			c.Releases["owner"] = ownerRelease.ID
			c.addLines(formatReleaseLine(owner.String(), ownerRelease))
		} else {
			c.addLines(
				text.Join(
					text.Dim.Render("◌ "), text.Plain.Render(owner.String()),
					text.Dim.Render("  hrtop does not follow it"),
				),
			)
		}
	case len(c.Release.ParentKustomizations) == 0:
		c.addLines(text.Dim.Render("no Kustomization"))
	}
	var source model.Ref
	indent, expandedKeys := "", map[model.Key]bool{}
	for _, parent := range slices.Backward(c.Release.ParentKustomizations) {
		if parent.Kustomization != nil && parent.Source.Ref != source {
			source, indent = parent.Source.Ref, ""
			c.addSourceLink("", parent.Source)
		}
		c.addKustomization(indent, "", parent, expandedKeys)
		indent += "   "
	}
}

// addKustomization adds a Kustomization and its dependencies. Keys in expandedKeys are not expanded again.
func (c *chainLayout) addKustomization(
	indent, relation string,
	parent *model.ParentKustomization,
	expandedKeys map[model.Key]bool,
) {
	symbol, message := text.Success.Render("✔ "), ""
	switch k := parent.Kustomization; {
	case k == nil:
		symbol = text.Dim.Render("◌ ")
	case k.Spec.Suspend:
		symbol = text.Info.Render("‖ ")
	case k.GetReadyCondition().IsFalse():
		symbol = text.Critical.Render("✖ ")
		message = k.GetReadyCondition().Message
	case !k.GetReadyCondition().IsTrue() || parent.HasUnappliedRevision():
		symbol = text.Warning.Render("● ")
	}
	prefix := text.Join(text.Border.Render(indent+"└─ "), text.Dim.Render(relation), symbol)
	c.addAnchor(indent + relation + parent.Ref().String())
	c.addLines(text.Join(prefix, text.Plain.Render(parent.Ref().String()+"  "), report.FormatCommits(parent, c.Now)))
	if expandedKeys[parent.Key] {
		return
	}
	expandedKeys[parent.Key] = true
	c.addDetail(len(indent)+len("   x "), text.Warning, c.Release.Redact(message), c.Width)
	for _, dependency := range parent.Dependencies {
		c.addKustomization(indent+"   ", "after ", dependency, expandedKeys)
	}
}
