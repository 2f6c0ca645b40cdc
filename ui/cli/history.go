package cli

import (
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/ui/report"
)

const historyWidth = 100

func (g *globalOptions) newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NS/NAME",
		Short: "Show the controller's history beside Helm's",
		Long: "History shows both sides' revisions. With -o markdown it writes a post-mortem: " +
			"revisions, failures, events and who did what, in order.",
		Example: "  hrtop history payments/api\n  hrtop history payments/api -o markdown\n" +
			"  hrtop history -n payments api -o json",
		Args: cobra.ExactArgs(1),
	}
	format := addOutputFlag(cmd, "text", "json", "yaml", "markdown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set, err := g.openClusters(cmd.Context())
		if err != nil {
			return err
		}
		if format.value == "markdown" {
			return g.writePostMortem(cmd, set, args[0])
		}
		cluster, release, err := loadRelease(cmd.Context(), set, args[0], clusterset.DetailRecords)
		if err != nil {
			return err
		}
		switch writeJSON := func(out io.Writer) error { return report.WriteHistoryJSON(out, release) }; format.value {
		case "json":
			err = writeJSON(cmd.OutOrStdout())
		case "yaml":
			err = printAsYAML(cmd.OutOrStdout(), writeJSON)
		default:
			out := g.newOutput(cmd)
			lines := report.FormatHistories(release, cluster.Now(), min(out.getWidth(), historyWidth), math.MaxInt)
			lines = append(lines, report.FormatSources(release, cluster.Now())...)
			for i := range release.Findings {
				lines = append(lines, report.FormatFindingSummary(&release.Findings[i], out.getWidth())...)
			}
			err = out.printLines(lines...)
		}
		if err != nil {
			return err
		}
		return checkStorageListed(release)
	}
	return cmd
}

func (g *globalOptions) writePostMortem(cmd *cobra.Command, set *clusterset.Set, name string) error {
	cluster, _, err := set.ResolveName(cmd.Context(), newCheckQuery([]string{name}))
	if err != nil {
		return err
	}
	check, err := g.checkCluster(cmd.Context(), cluster, true, checkOptions{})
	if err != nil {
		return err
	}
	if len(check.Releases) == 0 {
		return fmt.Errorf("%s was deleted just now", name)
	}
	release := check.Releases[0]
	pastEvents := cluster.GetAccess(release).Records.ReadEventHistory(cmd.Context(), release)
	if err := g.newOutput(cmd).printLines(splitPlainLines(check.FormatPostMortem(release, pastEvents))...); err != nil {
		return err
	}
	return checkStorageListed(release)
}

func checkStorageListed(release *model.Release) error {
	if !release.Visibility.IsListed() {
		return fmt.Errorf("could not see Helm's side: %s", release.Visibility.Reason)
	}
	return nil
}
