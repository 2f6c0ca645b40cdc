package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/ui/config"
	"hrtop/ui/text"
)

// globalOptions holds the persistent flags and the config file.
type globalOptions struct {
	kube            clusterset.KubeOptions
	contexts        []string
	namespaces      []string
	allNamespaces   bool
	selector        string
	readOnly        bool
	fromPaths       []string
	demo            bool
	storageContexts map[string]string
	showSecrets     bool
	ascii, mouse    bool
	configPath      string
	logPath         string

	config *config.Config
	// notify writes a message to standard error.
	notify func(message string)
}

func (g *globalOptions) bindFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	g.kube.BindFlags(flags)
	flags.StringSliceVar(&g.contexts, "contexts", nil,
		"several contexts at once, by name or pattern, such as 'prod-*,staging'")
	flags.StringSliceVarP(&g.namespaces, "namespace", "n", nil, "namespaces to show (default: all that you may list)")
	flags.BoolVarP(&g.allNamespaces, "all-namespaces", "A", false,
		"all namespaces, and an error if they cannot be listed")
	flags.StringVarP(&g.selector, "selector", "l", "", "only HelmReleases with these labels")
	flags.BoolVar(&g.readOnly, "readonly", false, "show plans but write nothing; =false lifts the config's lock")
	flags.StringArrayVar(&g.fromPaths, "from", nil,
		"read a snapshot or kubectl's YAML or JSON from a `FILE` or directory (- for standard input); repeatable")
	flags.BoolVar(&g.demo, "demo", false, "read the built-in recording")
	flags.StringToStringVar(&g.storageContexts, "storage-context", nil,
		"where a spec.kubeConfig release keeps its records, as `NS/NAME=CONTEXT`")
	flags.BoolVar(&g.ascii, "ascii", false, "draw with ASCII only")
	flags.StringVar(&g.configPath, "config", "", "the config `FILE` (default: hrtop/config.yaml in the XDG directory)")
	flags.StringVar(&g.logPath, "log-file", "",
		"append requests, timings and decisions to a `FILE`, masked, for a bug report")
	g.bindCompletions(root)
}

// loadConfig validates the persistent flags and reads the config file. Flags take precedence over the file.
func (g *globalOptions) loadConfig(cmd *cobra.Command, _ []string) (err error) {
	if g.demo && len(g.fromPaths) > 0 {
		return errors.New("--demo and --from exclude each other")
	}
	if slices.Contains(g.fromPaths, "") {
		// An empty variable in a script must not select the live cluster.
		return errors.New("--from needs a file, a directory, or - for standard input")
	}
	if cmd.Flags().Changed("contexts") && (len(g.contexts) == 0 || slices.Contains(g.contexts, "")) {
		return errors.New("--contexts needs names or patterns")
	}
	if g.logPath != "" {
		if err := startLog(cmd, g.logPath); err != nil {
			return err
		}
	}
	g.config, err = config.Load(g.configPath)
	if err != nil {
		return err
	}
	flags := cmd.Flags()
	g.kube.ReadOnly = func(context string) bool { return g.readOnly || g.config.IsReadOnly(context) }
	g.kube.OverrideReadOnly = flags.Changed("readonly") && !g.readOnly
	g.notify = func(message string) { cmd.PrintErrln("hrtop: " + text.Escape(message)) }
	if !flags.Changed("ascii") {
		g.ascii = g.config.ASCII
	}
	if !flags.Changed("mouse") {
		g.mouse = g.config.Mouse
	}
	return nil
}

// enumFlag is a flag with a fixed set of values.
type enumFlag struct {
	value         string
	allowedValues []string
}

func addOutputFlag(cmd *cobra.Command, allowedValues ...string) *enumFlag {
	c := &enumFlag{value: allowedValues[0], allowedValues: allowedValues}
	cmd.Flags().VarP(c, "output", "o", "one of "+strings.Join(allowedValues, ", "))
	complete := cobra.FixedCompletions(allowedValues, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", complete))
	return c
}

func (c *enumFlag) String() string { return c.value }
func (c *enumFlag) Type() string   { return "format" }

func (c *enumFlag) Set(value string) error {
	if !slices.Contains(c.allowedValues, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowedValues, ", "))
	}
	c.value = value
	return nil
}
