package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"hrtop/model"
	"hrtop/model/plan"
)

// commandHelp holds the help text of each action that has its own command.
var commandHelp = map[model.Action]struct{ summary, example string }{
	model.Suspend: {"Stop Flux from changing releases", `  hrtop suspend payments/api --reason "database failover"`},
	model.Resume:  {"Let Flux manage releases again", "  hrtop resume payments/api\n  hrtop resume --mine"},
	model.Reconcile: {
		"Have Flux look at releases now",
		"  hrtop reconcile web/checkout --with-source\n  hrtop reconcile web/checkout --force",
	},
	model.Reset: {"Have Flux forget its failures and try again", "  hrtop reset search/indexer"},
	model.Unlock: {
		"Mark an abandoned Helm record failed, so that upgrades work again",
		"  hrtop unlock payments/api --resume",
	},
	model.RollBack: {"Suspend a release and roll it back with your Helm CLI", "  hrtop rollback payments/api 12"},
}

// flagHelp holds the help text of each action that is a flag of another action's command.
var flagHelp = map[model.Action]string{
	model.Force:        "upgrade even if nothing has changed",
	model.WithSource:   "bring the newest commit and chart first",
	model.Reset:        "the same as hrtop reset",
	model.UnlockResume: "also resume a suspended release",
}

// actionFlags holds the flags that every action command has.
type actionFlags struct {
	yes, dryRun, all, everyContext                             bool
	evenIfRunning, allowUninstall, allowOverwrite, allowDelete bool
	timeout                                                    time.Duration
}

func (f *actionFlags) listOverrides() (overrides []plan.Override) {
	if f.evenIfRunning {
		overrides = append(overrides, plan.AllowRunning)
	}
	if f.allowUninstall {
		overrides = append(overrides, plan.AllowUninstall)
	}
	if f.allowOverwrite {
		overrides = append(overrides, plan.AllowOverwrite)
	}
	if f.allowDelete {
		overrides = append(overrides, plan.AllowDelete)
	}
	return overrides
}

// newActionCommands returns the fix command, and a command for each action that is not a flag of another command.
func (g *globalOptions) newActionCommands() []*cobra.Command {
	fix, flags := newActionCommand(plan.FixCommand, "Carry out each release's remedy, then diagnose again",
		"  hrtop fix payments/api\n  hrtop fix -l team=payments --yes")
	fix.Flags().BoolVar(&flags.allowDelete, string(plan.AllowDelete), false,
		"let a repair delete an object that Helm then creates anew")
	fix.RunE = func(cmd *cobra.Command, names []string) error { return g.runAction(cmd, *flags, plan.Request{}, names) }

	commands := []*cobra.Command{fix}
	for _, action := range plan.ListDefinitions() {
		if action.Flag == "" && action.Command != plan.FixCommand {
			commands = append(commands, g.buildActionCommand(action))
		}
	}
	return commands
}

// buildActionCommand returns the command of defaultAction, with a flag for each of its variants.
func (g *globalOptions) buildActionCommand(defaultAction plan.Definition) *cobra.Command {
	help := commandHelp[defaultAction.Action]
	cmd, flags := newActionCommand(defaultAction.Command, help.summary, help.example)
	variants := listVariants(defaultAction)
	isFlagSet := map[model.Action]*bool{}
	for _, variant := range variants {
		isFlagSet[variant.Action] = cmd.Flags().Bool(variant.Flag, false, flagHelp[variant.Action])
	}
	if defaultAction.Action == model.Reconcile {
		cmd.MarkFlagsMutuallyExclusive("reset", "force")
		cmd.MarkFlagsMutuallyExclusive("reset", "with-source")
	}
	var request plan.Request
	if defaultAction.Options.Has(plan.OptionReason) {
		cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for whoever finds it suspended")
	}
	if defaultAction.Options.Has(plan.OptionOnlyOwn) {
		cmd.Flags().BoolVar(&request.OnlyOwn, "mine", false, "only what you suspended with hrtop; needs no names")
		cmd.Flags().StringVar(&request.OnlyReason, "reason", "",
			"only what was suspended for exactly this reason; needs no names")
	}
	if defaultAction.Options.Has(plan.OptionRevision) {
		cmd.Use = defaultAction.Command + " NS/NAME REV"
		cmd.Args = cobra.ExactArgs(2)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if defaultAction.Options.Has(plan.OptionOnlyOwn) && cmd.Flags().Changed("reason") && request.OnlyReason == "" {
			return errors.New("--reason needs a text") // An unset shell variable must not select every release.
		}
		selectedAction := defaultAction
		for _, variant := range variants {
			if *isFlagSet[variant.Action] {
				selectedAction = variant
			}
		}
		request.Action = selectedAction.Action
		request.Force = selectedAction.Options.Has(plan.OptionForce) && *isFlagSet[model.Force]
		if selectedAction.Options.Has(plan.OptionRevision) {
			request.Revision, err = parseRevision(args[1])
			if err != nil {
				return err
			}
			args = args[:1]
		}
		return g.runAction(cmd, *flags, request, args)
	}
	return cmd
}

// listVariants returns the actions that are flags of defaultAction's command.
func listVariants(defaultAction plan.Definition) []plan.Definition {
	variants := slices.DeleteFunc(slices.Clone(plan.ListDefinitions()), func(action plan.Definition) bool {
		return action.Command != defaultAction.Command || action.Flag == ""
	})
	if defaultAction.Action == model.Reconcile {
		// For compatibility with flux reconcile --reset.
		reset := plan.GetDefinition(model.Reset)
		reset.Flag = reset.Command
		variants = append(variants, reset)
	}
	return variants
}

// newActionCommand returns a command with the common flags and no RunE.
func newActionCommand(name, summary, example string) (*cobra.Command, *actionFlags) {
	cmd := &cobra.Command{
		Use: name + " NS/NAME...", Short: summary, Example: example,
		Long: summary + ".\n\nIt shows its plan and asks first. It exits 0 when it had its effect,\n" +
			"1 when it was refused or the release did not recover, and 2 on an error.",
	}
	flags := &actionFlags{}
	flagSet := cmd.Flags()
	flagSet.BoolVarP(&flags.yes, "yes", "y", false, "do not ask; this never overrides a guard")
	flagSet.BoolVar(&flags.dryRun, "dry-run", false, "show the plan and stop")
	flagSet.BoolVar(&flags.all, "all", false,
		"every HelmRelease in the namespaces of -n, in all with -A, or else in the context's")
	flagSet.BoolVar(&flags.everyContext, "every-context", false,
		"with --contexts, act in each cluster in turn, until one fails")
	flagSet.DurationVar(&flags.timeout, "timeout", model.DefaultTimeout,
		"how long the whole command may take; by default this long for each release's outcome")
	flagSet.BoolVar(&flags.evenIfRunning, string(plan.AllowRunning), false,
		"go on although a Helm operation may still be running")
	flagSet.BoolVar(&flags.allowUninstall, string(plan.AllowUninstall), false,
		"go on although live objects will or may be deleted")
	flagSet.BoolVar(&flags.allowOverwrite, string(plan.AllowOverwrite), false,
		"go on although Flux overwrites another HelmRelease's release, or a rollback with the spec that failed")
	return cmd, flags
}
