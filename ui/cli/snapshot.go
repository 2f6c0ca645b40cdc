package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"hrtop/ui/report"
)

func (g *globalOptions) newSnapshotCommand() *cobra.Command {
	var path string
	var options checkOptions
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save what hrtop sees to a file that is safe to share",
		Long: "Snapshot saves statuses and record summaries, with secrets masked and without values or manifests.\n" +
			"hrtop --from FILE gives the same findings. An existing file is never overwritten.",
		Example:           "  hrtop snapshot -o incident.json\n  hrtop --from incident.json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().StringVarP(&path, "output", "o", "-", "the `FILE` to write; - or json prints it")
	cmd.Flags().BoolVar(&options.deep, "deep", false, "read every newest record and look for object drift")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// In every other command, -o is a format.
		switch strings.ToLower(path) {
		case "json":
			path = "-"
		case "yaml", "yml", "kyaml", "text", "markdown", "wide", "name":
			return fmt.Errorf(
				"a snapshot is always JSON, and -o names its file; for a file called %s, write -o ./%[1]s",
				path,
			)
		}
		options.includeHistory = true
		set, check, err := g.checkReleases(cmd.Context(), nil, options)
		if err != nil {
			return err
		}
		var content bytes.Buffer
		if err := set.WriteSnapshot(&content); err != nil {
			return err
		}
		printLimitations(cmd, set.Clusters(), check)
		if path == "-" {
			_, err = content.WriteTo(cmd.OutOrStdout())
			return err
		}
		if err := createPrivateFile(path, content.Bytes()); err != nil {
			return fmt.Errorf("cannot save the snapshot: %w", err)
		}
		cmd.PrintErrf("hrtop: saved %s to %s\n", report.FormatCount(len(check.Releases), "release"), path)
		return nil
	}
	return cmd
}

// createPrivateFile writes a new file with mode 0600, and removes it if the write fails.
func createPrivateFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}
