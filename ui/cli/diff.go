package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/kube/inspect"
	"hrtop/ui/page"
)

func (g *globalOptions) newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff NS/NAME [REV [REV]]",
		Short: "Compare the values and manifests of two revisions",
		Long: "Diff compares the last good revision with the newest, one revision with the newest, or any two.\n" +
			"With --contexts a,b it compares what two clusters have deployed.",
		Example: "  hrtop diff payments/api\n" +
			"  hrtop diff payments/api 11 13\n" +
			"  hrtop diff payments/api --contexts staging,prod",
		Args: cobra.RangeArgs(1, 3),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var revisions [2]int
		for i, arg := range args[1:] {
			var err error
			revisions[i], err = parseRevision(arg)
			if err != nil {
				return err
			}
		}
		set, err := g.openClusters(cmd.Context())
		if err != nil {
			return err
		}
		if len(g.contexts) > 0 && len(args) == 1 && set.IsMultiCluster() {
			return g.diffClusters(cmd, set, args[0])
		}
		cluster, release, err := loadRelease(cmd.Context(), set, args[0], clusterset.DetailFindings)
		if err != nil {
			return err
		}
		out := g.newOutput(cmd)
		query := inspect.RevisionQuery{
			Release:  release,
			Base:     revisions[0],
			Revision: revisions[1],
			Reveal:   g.showSecrets,
		}
		pair, err := cluster.GetAccess(release).Records.ReadRevisionPair(cmd.Context(), query)
		if err != nil {
			return err
		}
		diff, err := page.FormatRevisionDiff(pair, out.columns)
		if err != nil {
			return err
		}
		return out.printLines(diff.FormatReport(release.ID)...)
	}
	return cmd
}

func parseRevision(arg string) (int, error) {
	revision, err := strconv.Atoi(strings.TrimPrefix(arg, "v"))
	if err != nil || revision < 1 {
		return 0, fmt.Errorf("%q is not a revision; write a number such as 12", arg)
	}
	return revision, nil
}
