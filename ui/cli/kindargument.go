package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// kindNames are the names of the HelmRelease kind in flux and kubectl.
var kindNames = []string{
	"hr",
	"helmrelease",
	"helmreleases",
	"helmrelease.helm.toolkit.fluxcd.io",
	"helmreleases.helm.toolkit.fluxcd.io",
}

// acceptKindArgument lets a command's arguments name the kind, as in "hr NAME" and "hr/NAME".
func (g *globalOptions) acceptKindArgument(cmd *cobra.Command) {
	validateArgs, run := cmd.Args, cmd.RunE
	if validateArgs != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			return validateArgs(cmd, g.removeKindArgument(cmd, args))
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd, g.removeKindArgument(cmd, args)) }
}

func (g *globalOptions) removeKindArgument(cmd *cobra.Command, args []string) []string {
	if len(args) > 0 && slices.Contains(kindNames, args[0]) && !isFirstArgumentReleaseName(cmd, args) {
		args = args[1:]
	}
	args = slices.Clone(args)
	for i, arg := range args {
		// Without -n, hr/NAME is a release in the namespace hr.
		kind, name, found := strings.Cut(arg, "/")
		if found && slices.Contains(kindNames, kind) && (kind != "hr" || len(g.namespaces) == 1) {
			args[i] = name
		}
	}
	return args
}

// isFirstArgumentReleaseName reports whether a first argument in kindNames must be a release name instead.
func isFirstArgumentReleaseName(cmd *cobra.Command, args []string) bool {
	if len(args) > 1 {
		_, err := parseRevision(args[1])
		return err == nil && strings.Contains(cmd.Use, "REV")
	}
	hasSelection := slices.ContainsFunc([]string{"all", "selector", "all-namespaces", "mine"}, cmd.Flags().Changed) ||
		(cmd.Name() == "resume" && cmd.Flags().Changed("reason"))
	return !hasSelection && cmd.Name() != "get"
}
