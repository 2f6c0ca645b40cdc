package page

import (
	"cmp"
	"slices"
	"strings"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/ui/text"
)

// ReleaseLookup resolves the releases that a release's dependency tree refers to.
type ReleaseLookup struct {
	FindRelease    func(model.Key) *model.Release
	ListDependents func(model.Key) []*model.Release
}

// ChainPage is a page whose anchors can link to other releases.
type ChainPage struct {
	Page
	// Releases maps anchor names to the IDs of existing releases.
	Releases map[string]model.ID
}

type chainLayout struct {
	ChainPage
	Input
	ReleaseLookup
}

// FormatChain formats a release's source chain, dependencies, dependents and Kustomizations.
func FormatChain(input Input, lookup ReleaseLookup) ChainPage {
	hr := input.Release.HelmRelease
	if hr == nil {
		return ChainPage{Page: FormatError(inspect.ErrUnmanaged, input.Width)}
	}
	c := chainLayout{ChainPage{Page{Title: hr.Key().String()}, map[string]model.ID{}}, input, lookup}
	c.addLines(text.Accent.Render("Source"))
	branch := ""
	for _, link := range input.Release.Chain {
		c.addSourceLink(branch, link)
		branch = strings.Repeat(" ", text.Plain.Render(branch).Width()) + "└─ "
	}
	c.addAnchor("self")
	c.addLines(
		text.Join(text.Border.Render(branch), formatReleaseLine("HelmRelease "+hr.Key().String(), input.Release)),
	)

	c.addTree("Depends on", func(key model.Key) []model.Key {
		if release := c.findRelease(key); release != nil && release.HelmRelease != nil {
			return release.HelmRelease.ListDependencies()
		}
		return nil
	})
	c.addTree("Needed by", func(key model.Key) []model.Key {
		var keys []model.Key
		for _, release := range c.ListDependents(key) {
			keys = append(keys, release.ID.Key)
		}
		slices.SortFunc(keys, model.Key.Compare)
		return keys
	})

	c.addAppliedBy()
	return c.ChainPage
}

func (c *chainLayout) findRelease(key model.Key) *model.Release {
	if key == c.Release.ID.Key {
		return c.Release
	}
	return c.FindRelease(key)
}

func (c *chainLayout) addSourceLink(branch string, link model.SourceLink) {
	symbol := text.Success.Render("✔ ")
	state := ""
	message := ""
	switch source := link.Source; {
	case source == nil && link.Visibility.IsListed():
		symbol = text.Critical.Render("✖ ")
		state = "does not exist"
	case source == nil:
		symbol = text.Dim.Render("◌ ")
		state = cmp.Or(link.Visibility.Reason, string(link.Visibility.State), "loading")
	default:
		if artifact := source.Status.Artifact; artifact.Revision != "" {
			state = model.AbbreviateRevision(artifact.Revision) + ", changed " +
				model.FormatRelativeTime(artifact.UpdateTime, c.Now)
		}
		switch ready := source.Status.Conditions.Get(model.Ready); {
		case source.Spec.Suspend:
			symbol = text.Info.Render("‖ ")
			state = strings.TrimSuffix("suspended, "+state, ", ")
		case ready.IsFalse():
			symbol = text.Critical.Render("✖ ")
			state = ready.Reason
			message = ready.Message
		case !ready.IsTrue() && !source.IsStatic():
			symbol = text.Warning.Render("● ")
			state = cmp.Or(ready.Reason, "not ready yet")
			message = ready.Message
		}
	}
	prefix := text.Join(text.Border.Render(branch), symbol)
	c.addAnchor(link.Ref.String())
	c.addLines(text.Join(prefix, text.Plain.Render(link.Ref.String()), text.Dim.Render("  "+state)))
	c.addDetail(prefix.Width(), text.Warning, c.Release.Redact(message), c.Width)
}

// addTree adds the releases reachable through listChildren. Each release is expanded once, which bounds the output for
// cycles and shared dependencies.
func (c *chainLayout) addTree(title string, listChildren func(model.Key) []model.Key) {
	c.addLines(nil, text.Accent.Render(title))
	root := c.Release.ID.Key
	if len(listChildren(root)) == 0 {
		c.addLines(text.Dim.Render("nothing"))
	}
	expandedKeys := map[model.Key]bool{}
	var visitNode func(path []model.Key, indent string)
	visitNode = func(path []model.Key, indent string) {
		parent := path[len(path)-1]
		expandedKeys[parent] = true
		children := listChildren(parent)
		for i, key := range children {
			branch, childIndent := "├─ ", "│  "
			if i == len(children)-1 {
				branch, childIndent = "└─ ", "   "
			}
			release := c.findRelease(key)
			name := title + " " + parent.String() + " " + key.String()
			if release != nil {
				c.Releases[name] = release.ID
			}
			c.addAnchor(name)
			line := text.Join(text.Border.Render(indent+branch), formatReleaseLine(key.String(), release))
			switch {
			case slices.Contains(path, key):
				c.addLines(text.Join(line, text.Critical.Render("  (cycle)")))
			case expandedKeys[key]:
				c.addLines(text.Join(line, text.Dim.Render("  (see above)")))
			default:
				c.addLines(line)
				visitNode(append(path, key), indent+childIndent)
			}
		}
	}
	visitNode([]model.Key{root}, "")
}

func formatReleaseLine(name string, release *model.Release) text.Line {
	if release == nil || release.HelmRelease == nil {
		return text.Join(
			text.Dim.Render("◌ "), text.Plain.Render(name), text.Dim.Render("  not among the releases in view"),
		)
	}
	symbol := text.Success.Render("✔ ")
	switch severity := release.GetSeverity(); {
	case severity == model.Critical:
		symbol = text.Critical.Render("✖ ")
	case severity == model.Warning:
		symbol = text.Warning.Render("▲ ")
	case release.InGracePeriod || release.ComputeVerdict().HasUnverifiedCheck():
		symbol = text.Dim.Render("◌ ")
	case release.IsSuspended():
		symbol = text.Info.Render("‖ ")
	case severity == model.Info:
		symbol = text.Info.Render("● ")
	case !release.ComputeVerdict().IsComplete():
		symbol = text.Dim.Render("◌ ")
	}
	state := release.HelmRelease.SummarizeState()
	if len(release.Findings) > 0 {
		state += " · " + release.Findings[0].Label
	} else if release.IsLoading() {
		state += " · loading…"
	}
	return text.Join(symbol, text.Bold.Render(name), text.Dim.Render("  "+state))
}
