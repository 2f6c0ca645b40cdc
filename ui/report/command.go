package report

import (
	"slices"

	"github.com/kballard/go-shellquote"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/text"
)

// FormatRemedyCommand returns the hrtop command for the remedy of a release's first finding, or "".
// Its flags select connection explicitly, so that it does not depend on the current context.
func FormatRemedyCommand(connection clusterset.Connection, release *model.Release) string {
	if len(release.Findings) == 0 || release.Findings[0].Remedy.Action == "" {
		return ""
	}
	finding := &release.Findings[0]
	definition := plan.GetDefinition(finding.Remedy.Action)
	args := []string{"hrtop", definition.Command}
	// Only fix checks for a newer commit first. fix does not resume a release whose only finding is model.Suspended.
	prefersFix := len(release.ParentKustomizations) > 0 && finding.Code != model.Suspended &&
		definition.Action != model.WithSource && definition.Action != model.Suspend
	if prefersFix {
		args = []string{"hrtop", plan.FixCommand}
	} else if definition.Flag != "" {
		args = append(args, "--"+definition.Flag)
	}
	args = append(args, release.ID.String())
	return shellquote.Join(append(args, buildHrtopFlags(connection, release)...)...)
}

// buildEquivalentArgs returns the arguments of a flux or helm command, with the flags that select the cluster.
func buildEquivalentArgs(connection clusterset.Connection, command plan.Command, release *model.Release) []string {
	flags := buildFluxFlags(connection)
	if command.Program == plan.HelmCLI {
		flags = buildHelmFlags(connection, release)
	}
	end := slices.Index(command.Arguments, "--")
	if end < 0 {
		end = len(command.Arguments)
	}
	return slices.Concat([]string{string(command.Program)}, command.Arguments[:end], flags, command.Arguments[end:])
}

// wrapCommand wraps args with trailing backslashes, so that the first line alone cannot run without the flags.
func wrapCommand(args []string, width int) []string {
	const continuation = ` \`
	var lines []string
	line := shellquote.Join(args[0])
	for _, arg := range args[1:] {
		arg = shellquote.Join(arg)
		if text.Plain.Render(line+" "+arg+continuation).Width() > width {
			lines = append(lines, line+continuation)
			line = arg
		} else {
			line += " " + arg
		}
	}
	return append(lines, line)
}
