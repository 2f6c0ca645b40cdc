package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hrtop/model"
)

const completionTimeout = 3 * time.Second

func (g *globalOptions) bindCompletions(root *cobra.Command) {
	register := func(flag string, isList bool, listValues func(*cobra.Command) []string) {
		complete := func(cmd *cobra.Command, _ []string, toComplete string) ([]string, cobra.ShellCompDirective) {
			values := listValues(cmd)
			if isList {
				for i := range values {
					values[i] = toComplete[:strings.LastIndex(toComplete, ",")+1] + values[i]
				}
			}
			return filterCompletions(values, toComplete)
		}
		cobra.CheckErr(root.RegisterFlagCompletionFunc(flag, complete))
	}
	listContexts := func(*cobra.Command) []string {
		contexts, _ := g.kube.ListContexts()
		return contexts
	}
	register("context", false, listContexts)
	register("contexts", true, listContexts)
	register("namespace", true, func(cmd *cobra.Command) (namespaces []string) {
		for _, key := range g.listReleaseKeys(cmd) {
			namespaces = append(namespaces, key.Namespace)
		}
		return namespaces
	})
}

func (g *globalOptions) completeReleases(
	cmd *cobra.Command, args []string, toComplete string,
) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 0 || strings.Contains(cmd.Use, "...") {
		for _, key := range g.listReleaseKeys(cmd) {
			name := key.String()
			// Cobra parses the flags twice while completing.
			namespaces := slices.Compact(slices.Clone(g.namespaces))
			if len(namespaces) == 1 && !strings.Contains(toComplete, "/") {
				name = key.Name
			}
			if !slices.Contains(args, name) &&
				(len(g.namespaces) == 0 || slices.Contains(g.namespaces, key.Namespace)) {
				names = append(names, name)
			}
		}
	}
	return filterCompletions(names, toComplete)
}

// listReleaseKeys returns the HelmReleases that the user may list, or nil after any error.
func (g *globalOptions) listReleaseKeys(cmd *cobra.Command) []model.Key {
	if slices.Contains(g.fromPaths, "-") || g.loadConfig(cmd, nil) != nil {
		return nil
	}
	set, err := g.openClusters(cmd.Context())
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	return set.ListReleaseKeys(ctx)
}

func filterCompletions(candidates []string, prefix string) ([]string, cobra.ShellCompDirective) {
	candidates = slices.DeleteFunc(candidates,
		func(candidate string) bool { return !strings.HasPrefix(candidate, prefix) })
	slices.Sort(candidates)
	return slices.Compact(candidates), cobra.ShellCompDirectiveNoFileComp
}
