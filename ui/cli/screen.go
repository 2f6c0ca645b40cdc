package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hrtop/ui"
	"hrtop/ui/cli/gctuning"
	"hrtop/ui/notice"
)

// validateScreenArgs accepts a release name, and reports any other argument as an unknown command.
func validateScreenArgs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || (len(args) == 1 && (strings.Contains(args[0], "/") || cmd.Flags().Changed("namespace"))) {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if suggestions := cmd.SuggestionsFor(args[0]); len(suggestions) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], suggestions[0])
	}
	return fmt.Errorf("unknown command %q; to open one release, write hrtop NS/NAME", args[0])
}

func (g *globalOptions) runScreen(cmd *cobra.Command, names []string) error {
	if _, ok := asTerminal(cmd.OutOrStdout()); !ok {
		return g.runCheck(cmd, names, checkOptions{})
	}
	notices := notice.NewPluginOutput(cmd.ErrOrStderr())
	g.kube.PluginOutput = notices.NewWriter
	clusters, err := g.openClusters(cmd.Context())
	if err != nil {
		return err
	}
	gctuning.RestoreDefault()
	if err := clusters.Start(cmd.Context(), names); err != nil {
		return err
	}
	return ui.Run(cmd.Context(), ui.Options{
		Clusters:     clusters,
		PluginOutput: notices,
		KeyMap:       g.config.Keys,
		Theme:        g.config.Theme,
		ASCII:        g.ascii,
		Mouse:        g.mouse,
	})
}
