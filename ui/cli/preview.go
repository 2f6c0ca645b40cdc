package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/kube/desired"
	"hrtop/kube/preview"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/record"
	"hrtop/ui/page"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// markdownWidth is the column at which the summary wraps in a pull-request comment.
const markdownWidth = 100

var previewExitCodes = map[changeset.Result]int{
	changeset.ResultSuccess:  exitSuccess,
	changeset.ResultFailure:  exitFailure,
	changeset.ResultDataLoss: exitFailure,
	changeset.ResultUnknown:  exitError,
}

type previewOptions struct {
	files        []string
	chartPath    string
	manifestOnly bool
	format       string
}

func (g *globalOptions) newPreviewCommand() *cobra.Command {
	var options previewOptions
	cmd := &cobra.Command{
		Use:   "preview NS/NAME",
		Short: "Show what the next upgrade would do, and whether it would work",
		Long: "Preview renders the chart as Flux will, compares it with the deployed revision, " +
			"and has the API server check it.\n" +
			"It writes nothing. It exits 0 if it should work, 1 if it would fail or lose data, " +
			"and 2 if hrtop cannot tell.",
		Example: "  hrtop preview payments/api\n" +
			"  hrtop preview payments/api -f api.yaml -o markdown\n" +
			"  hrtop preview payments/api --chart ./charts/api",
		Args: cobra.MaximumNArgs(1),
	}
	format := addOutputFlag(cmd, "text", "json", "markdown")
	flags := cmd.Flags()
	flags.StringArrayVarP(&options.files, "filename", "f", nil,
		"use the HelmRelease in this `FILE` (- for standard input); repeatable")
	flags.StringVar(&options.chartPath, "chart", "", "use the chart in this folder or archive, as `PATH`")
	flags.BoolVar(&options.manifestOnly, "manifest", false, "print the manifest that Helm would store, instead")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		options.format = format.value
		switch {
		case slices.Contains(options.files, "") || (flags.Changed("chart") && options.chartPath == ""):
			return errors.New("-f and --chart need a path")
		case options.manifestOnly && options.format != "text":
			return errors.New("--manifest prints YAML, and takes no -o")
		case len(names) == 0 && len(options.files) == 0:
			return errors.New("name a release as NS/NAME, or give its file with -f")
		}
		if options.chartPath != "" {
			if _, err := os.Stat(options.chartPath); err != nil {
				return fmt.Errorf("cannot read the chart: %w", err)
			}
		}
		return g.runPreview(cmd, names, options)
	}
	return cmd
}

func (g *globalOptions) runPreview(cmd *cobra.Command, names []string, options previewOptions) error {
	ctx := cmd.Context()
	cluster, provider, err := g.openProvider(ctx, names, options)
	if err != nil {
		return err
	}
	releases, err := provider.ListReleases(ctx)
	if err != nil {
		return err
	}
	var finalResult preview.Result
	var getDiff func() (*page.Preview, error)
	runOptions := preview.Options{Reveal: g.showSecrets, SkipDryRun: options.manifestOnly}
	for result := range preview.NewPreviewer(cluster).PreviewReleases(ctx, releases, runOptions) {
		if result.IsFinal {
			finalResult = result
		} else if options.format != "json" {
			// The diff is computed while the dry run is pending.
			getDiff = sync.OnceValues(func() (*page.Preview, error) { return page.NewPreview(result.Preview) })
			go func() { _, _ = getDiff() }()
		}
	}
	if options.manifestOnly {
		return g.printManifest(cmd, finalResult.Preview)
	}
	if err := cmp.Or(ctx.Err(), g.printPreview(cmd, options.format, finalResult, getDiff)); err != nil {
		return err
	}
	return newExitError(previewExitCodes[finalResult.Preview.ComputeResult()])
}

// openProvider returns the cluster of the selected release, and the source of its desired state.
func (g *globalOptions) openProvider(
	ctx context.Context, names []string, options previewOptions,
) (*clusterset.Cluster, desired.Provider, error) {
	var files *desired.Files
	if len(options.files) > 0 {
		var err error
		files, err = g.readDesiredFiles(ctx, names, options.files)
		if err != nil {
			return nil, nil, err
		}
		names = []string{files.Key().String()}
	}
	set, err := g.openClusters(ctx)
	if err != nil {
		return nil, nil, err
	}
	if g.demo || len(g.fromPaths) > 0 {
		return nil, nil, errors.New("a preview needs a cluster, since a recording has no charts")
	}
	cluster, id, err := set.ResolveName(ctx, clusterset.Query{Names: names, AllowMissing: files != nil})
	if err != nil {
		return nil, nil, err
	}
	if files == nil {
		return cluster, desired.ClusterProvider{
			Cluster: cluster, IDs: []model.ID{id}, ChartPath: options.chartPath,
		}, nil
	}
	return cluster, desired.FileProvider{
		Cluster: cluster, Files: files, DefaultNamespace: id.Namespace, ChartPath: options.chartPath,
	}, nil
}

// readDesiredFiles reads the files of -f. The argument and -n select the HelmRelease among them.
func (g *globalOptions) readDesiredFiles(ctx context.Context, names, paths []string) (_ *desired.Files, err error) {
	var selector model.Key
	if len(names) > 0 {
		selector, err = clusterset.ParseKey(names[0])
		if err != nil {
			return nil, err
		}
	}
	if len(g.namespaces) == 1 {
		selector.Namespace = cmp.Or(selector.Namespace, g.namespaces[0])
	}
	return clusterset.ReadFiles(ctx, paths, os.Stdin, func(paths []string, stdin *os.File) (*desired.Files, error) {
		return desired.ReadFiles(paths, stdin, selector)
	})
}

// printPreview does not call getDiff for the JSON format.
func (g *globalOptions) printPreview(
	cmd *cobra.Command, format string, result preview.Result, getDiff func() (*page.Preview, error),
) error {
	id := result.Release.Observed.ID
	if format == "json" {
		return report.WritePreviewJSON(cmd.OutOrStdout(), id, result.Preview)
	}
	diff, err := getDiff()
	if err != nil {
		return err
	}
	out := g.newOutput(cmd)
	diffPage := diff.FormatPage(result.Preview, false, out.columns)
	if format == "markdown" {
		markdown := report.FormatPreviewMarkdown(
			id, page.FormatPreviewSummary(result.Preview, markdownWidth), diffPage.FormatPlainText(),
		)
		return out.printLines(splitPlainLines(markdown)...)
	}
	heading := []text.Line{text.Bold.Render(id.String() + "  " + diffPage.Title)}
	summary := page.FormatPreviewSummary(result.Preview, out.getWidth())
	return out.printLines(slices.Concat(heading, summary, []text.Line{nil}, diffPage.Lines)...)
}

// printManifest prints the manifest. If the manifest is missing or does not reflect all input, it prints only the
// explanation, to standard error.
func (g *globalOptions) printManifest(cmd *cobra.Command, renderedPreview *changeset.Preview) error {
	if !renderedPreview.Rendered || len(renderedPreview.UnappliedInputs) > 0 {
		for _, reason := range slices.Concat(renderedPreview.Failures, renderedPreview.UnknownReasons) {
			g.notify(reason)
		}
		for _, input := range renderedPreview.UnappliedInputs {
			g.notify("not applied: " + input)
		}
		return newExitError(previewExitCodes[renderedPreview.ComputeResult()])
	}
	var manifest strings.Builder
	for _, document := range record.SplitManifest(renderedPreview.Manifest, renderedPreview.Namespace) {
		manifest.WriteString("---\n" + renderedPreview.Masker.MaskDocument(document))
	}
	return g.newOutput(cmd).printLines(splitPlainLines(manifest.String())...)
}
