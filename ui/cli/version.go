package cli

import (
	"fmt"
	"runtime/debug"

	mango "github.com/muesli/mango-cobra"
	"github.com/muesli/roff"
	"github.com/spf13/cobra"
)

// resolveVersion returns linkedVersion, or else the module version from the build info.
func resolveVersion(linkedVersion string) string {
	if info, ok := debug.ReadBuildInfo(); ok && linkedVersion == "" {
		return info.Main.Version
	}
	return linkedVersion
}

func newVersionCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "hrtop version", root.Version)
			return err
		},
	}
}

// newManCommand returns the hidden command that generates the man page for the release packages.
func newManCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{
		Use: "man", Short: "Print the man page", Args: cobra.NoArgs, Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			page, err := mango.NewManPage(1, root)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(),
					page.WithSection("Examples", root.Example).Build(roff.NewDocument()))
			}
			return err
		},
	}
}
