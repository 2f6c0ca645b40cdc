// Package cli parses hrtop's commands and flags, and prints their results.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"hrtop/ui/text"
)

// The exit codes.
const (
	exitSuccess = 0
	exitFailure = 1
	exitError   = 2
)

// exitStatus is the error of a command that has already printed its result.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func newExitError(code int) error {
	if code == exitSuccess {
		return nil
	}
	return exitStatus(code)
}

// Main runs hrtop and returns its exit code.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Restore the default handlers, so that a second signal terminates the process immediately.
	context.AfterFunc(ctx, stop)

	root := NewRoot(version)
	switch name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"); name {
	case "kubectl-hrtop":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl hrtop"}
	case "kubectl_complete-hrtop":
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	return Execute(ctx, root)
}

// Execute runs a command tree and returns the exit code.
func Execute(ctx context.Context, root *cobra.Command) int {
	start := time.Now()
	err := root.ExecuteContext(ctx)
	slog.Debug("end", "took", time.Since(start), "error", err)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err == nil {
		return exitSuccess
	}
	if ctx.Err() != nil {
		err = errInterrupted // The signal is the root cause of err.
	}
	for i, line := range strings.Split(strings.TrimSpace(err.Error()), "\n") {
		if i == 0 {
			line = "hrtop: " + line
		}
		root.PrintErrln(text.Escape(line))
	}
	return exitError
}

// NewRoot builds the command tree.
func NewRoot(version string) *cobra.Command {
	g := &globalOptions{}
	root := &cobra.Command{
		Use:   "hrtop [NS/NAME]",
		Short: "Find and repair stuck Flux HelmReleases",
		Long: "hrtop shows each HelmRelease's status beside Helm's own records, says why a release is stuck,\n" +
			"and offers the gentlest repair on one key. Without a terminal it prints the table of hrtop check.",
		Example: `  hrtop                         watch every namespace
  hrtop -n payments,search      watch two of them
  hrtop --contexts 'prod-*'     watch several clusters
  hrtop payments/api            open on one release
  hrtop --demo                  try it without a cluster
  hrtop check                   list what is stuck; exit 1 if anything is
  hrtop fix payments/api        show the remedy's plan, ask, and carry it out`,
		Version:           resolveVersion(version),
		Args:              validateScreenArgs,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: g.loadConfig,
		RunE:              g.runScreen,
		ValidArgsFunction: g.completeReleases,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	g.bindFlags(root)
	root.Flags().BoolVar(&g.mouse, "mouse", false, "use the wheel and clicks, at the cost of selecting text")

	readCommands := []*cobra.Command{
		g.newCheckCommand(), g.newGetCommand(), g.newHistoryCommand(), g.newDiffCommand(), g.newPreviewCommand(),
	}
	for _, command := range readCommands {
		command.Flags().BoolVar(&g.showSecrets, "show-secrets", false, "do not mask passwords and other secrets")
	}
	root.AddGroup(&cobra.Group{ID: "look", Title: "Look:"}, &cobra.Group{ID: "act", Title: "Act:"})
	for group, commands := range map[string][]*cobra.Command{
		"look": append(readCommands, g.newCompareCommand(), g.newWaitCommand(), g.newSnapshotCommand()),
		"act":  g.newActionCommands(),
	} {
		for _, command := range commands {
			command.GroupID = group
			g.acceptKindArgument(command)
			if command.ValidArgsFunction == nil {
				command.ValidArgsFunction = g.completeReleases
			}
			root.AddCommand(command)
		}
	}
	root.AddCommand(newVersionCommand(root), newManCommand(root))
	return root
}
