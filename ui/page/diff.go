package page

import (
	"fmt"
	"runtime"
	"slices"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/manifestdiff"
	"hrtop/model/parallel"
	"hrtop/model/secret"
	"hrtop/model/textdiff"
	"hrtop/model/values"
	"hrtop/ui/text"
)

// FormatRevisionDiff formats the diff between two revisions of a release. A width of 0 gives an unwrapped unified diff.
func FormatRevisionDiff(pair inspect.RevisionPair, width int) (Page, error) {
	title := fmt.Sprintf("v%d %s → v%d %s", pair.From.Revision, pair.From.Status, pair.To.Revision, pair.To.Status)
	return formatDiff(title, pair, width)
}

// FormatClusterDiff formats the diff between the revisions that two clusters have deployed.
func FormatClusterDiff(pair inspect.RevisionPair, width int) (Page, error) {
	title := fmt.Sprintf("%s v%d → %s v%d", pair.From.Context, pair.From.Revision, pair.To.Context, pair.To.Revision)
	return formatDiff(title, pair, width)
}

// FormatReport returns the page's lines for standard output, below a heading with id and the title.
func (p *Page) FormatReport(id model.ID) []text.Line {
	return append([]text.Line{text.Bold.Render(id.String() + "  " + p.Title)}, p.Lines...)
}

func formatDiff(title string, pair inspect.RevisionPair, width int) (Page, error) {
	from, to := pair.From.Side, pair.To.Side
	diff, err := compareSides(pair.Masker, from, to, pair.Namespace)
	return newDiffPage(title, width, func(d *diffLayout) {
		d.addVersions("Chart", from.Chart+" "+from.Version, to.Chart+" "+to.Version)
		d.addVersions("App", from.AppVersion, to.AppVersion)
		diff.drawSections(d)
	}), err
}

// comparison holds the masked differences between two revisions.
type comparison struct {
	values         []textdiff.Hunk
	objects, hooks []manifestdiff.Change
	namespace      string
}

func compareSides(masker *secret.Masker, from, to changeset.Side, namespace string) (comparison, error) {
	valueHunks, err := compareValues(masker, from.Values, to.Values)
	return comparison{
		values:  valueHunks,
		objects: compareManifests(masker, manifestdiff.PairObjects(from.Documents, to.Documents)),
		hooks: compareManifests(
			masker,
			manifestdiff.PairGeneratedNames(manifestdiff.PairObjects(from.HookDocuments, to.HookDocuments)),
		),
		namespace: namespace,
	}, err
}

func (c comparison) drawSections(d *diffLayout) {
	d.addSection("Values", c.values)
	d.addObjects("Manifest", c.objects, c.namespace)
	if len(c.hooks) > 0 {
		d.addObjects("Hooks", c.hooks, c.namespace)
	}
}

// compareManifests runs on all CPUs, because masking dominates the time of a large diff.
func compareManifests(masker *secret.Masker, pairs []manifestdiff.Pair) []manifestdiff.Change {
	changes := make([]manifestdiff.Change, len(pairs))
	parallel.ForEach(len(pairs), runtime.GOMAXPROCS(0), func(i int) {
		changes[i] = pairs[i].Compare(masker.MaskDocument)
	})
	return slices.DeleteFunc(changes, func(change manifestdiff.Change) bool {
		return len(change.Hunks)+len(change.LabelChanges) == 0 && !change.Renamed
	})
}

func compareValues(masker *secret.Masker, before, after values.Tree) ([]textdiff.Hunk, error) {
	beforeYAML, err := values.EncodeTree(masker.MaskValues(before), nil)
	if err != nil {
		return nil, err
	}
	afterYAML, err := values.EncodeTree(masker.MaskValues(after), nil)
	return textdiff.CompareTexts(beforeYAML, afterYAML), err
}
