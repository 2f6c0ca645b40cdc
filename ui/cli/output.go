package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"hrtop/ui/text"
)

const (
	// pipeWidth keeps each paragraph on one line for grep.
	pipeWidth     = 1 << 20
	maxProseWidth = 120
)

// output writes lines to a command's standard output, in colour only on a terminal.
type output struct {
	writer io.Writer
	theme  text.Theme
	// columns is 0 if the output is not a terminal.
	columns int
	// ignoresBrokenPipe makes printLines ignore EPIPE.
	ignoresBrokenPipe bool
}

func (g *globalOptions) newOutput(cmd *cobra.Command) *output {
	out := &output{writer: cmd.OutOrStdout()}
	if file, ok := asTerminal(out.writer); ok {
		out.columns, _, _ = term.GetSize(file.Fd())
		out.writer = colorprofile.NewWriter(file, os.Environ())
		out.theme = text.NewTheme(g.config.Theme)
	}
	out.theme.ASCII = g.ascii
	return out
}

func asTerminal(stream any) (*os.File, bool) {
	file, ok := stream.(*os.File)
	return file, ok && term.IsTerminal(file.Fd())
}

// getWidth returns the width at which to wrap prose.
func (o *output) getWidth() int {
	if o.columns == 0 {
		return pipeWidth
	}
	return min(o.columns, maxProseWidth)
}

// ignoreBrokenPipe keeps SIGPIPE from terminating the process between two steps of a plan.
func (o *output) ignoreBrokenPipe() {
	// helm and credential plugins would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	o.ignoresBrokenPipe = true
}

func (o *output) printLines(lines ...text.Line) error {
	_, err := fmt.Fprintln(o.writer, o.theme.Render(lines...))
	if o.ignoresBrokenPipe && errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// printAsYAML prints a JSON document as YAML.
func printAsYAML(out io.Writer, writeJSON func(io.Writer) error) error {
	var document bytes.Buffer
	if err := writeJSON(&document); err != nil {
		return err
	}
	yamlDocument, err := yaml.JSONToYAML(document.Bytes())
	if err == nil {
		_, err = out.Write(yamlDocument)
	}
	return err
}
