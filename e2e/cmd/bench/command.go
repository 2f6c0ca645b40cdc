package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

const defaultRunCount = 9

// findProgram returns the path of hrtop or of a baseline tool, or "" if it is skipped or not installed.
func (b *bench) findProgram(name string) string {
	path, _ := exec.LookPath(name)
	switch {
	case slices.Contains(b.skippedParts, name):
		return ""
	case name == "hrtop":
		return b.hrtopPath
	case name == "helm":
		return b.cluster.Tools.ProgramPath(name)
	default:
		return path
	}
}

func (b *bench) buildEnvironment(kubeconfig string) []string {
	return []string{
		"KUBECONFIG=" + kubeconfig, "HOME=" + b.homeDirectory, "USER=bench", "K9S_CONFIG_DIR=" + b.homeDirectory,
		"K9S_LOGS_DIR=" + b.homeDirectory, "PATH=" + os.Getenv("PATH"),
	}
}

// timeCommand runs a command line, checks that its output contains expected, and returns its duration. A skipped tool
// returns zero.
func (b *bench) timeCommand(kubeconfig, line, expected string) (elapsedTime, error) {
	args := strings.Fields(line)
	path := b.findProgram(args[0])
	if path == "" {
		return 0, nil
	}
	var output bytes.Buffer
	command := exec.CommandContext(b.ctx, path, args[1:]...)
	command.Env = b.buildEnvironment(kubeconfig)
	command.Stdout = &output
	command.Stderr = &output
	start := time.Now()
	err := command.Run()
	duration := elapsedTime(time.Since(start))
	if command.ProcessState == nil || command.ProcessState.ExitCode() > 1 ||
		!strings.Contains(output.String(), expected) {
		return 0, errors.Join(err, fmt.Errorf("%s did not print %q: %.600s", line, expected, output.String()))
	}
	return duration, nil
}

// commandCase is a command line and a substring that its output must contain.
type commandCase struct{ line, expected string }

// timeRoundRobin runs commands round-robin for runCount rounds, and returns the median duration of each.
func (b *bench) timeRoundRobin(kubeconfig string, runCount int, commands ...commandCase) ([]elapsedTime, error) {
	samples := make([][]elapsedTime, len(commands))
	for range runCount {
		for i, command := range commands {
			duration, err := b.timeCommand(kubeconfig, command.line, command.expected)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], duration)
		}
	}
	medians := make([]elapsedTime, len(commands))
	for i := range samples {
		medians[i] = computeMedian(samples[i])
	}
	return medians, nil
}

func (b *bench) newCheckAllCommand() commandCase {
	return commandCase{
		"hrtop check -A", fmt.Sprintf("%d releases in sandbox: 0 critical, 0 warnings", b.fleet.releaseCount),
	}
}

func (b *bench) newFluxGetCommand() commandCase {
	return commandCase{"flux get hr -A", newAppCopy(b.fleet.releaseCount - 1).Name}
}

func (b *bench) measureCheck() error {
	durations, err := b.timeRoundRobin(
		b.cluster.Kubeconfig, defaultRunCount, b.newCheckAllCommand(), b.newFluxGetCommand(),
	)
	if err != nil {
		return err
	}
	b.baselineCheckTime = durations[0]
	b.targetResults.addRatio("`hrtop check -A`", durations[0], "`flux get hr -A`", durations[1], 0.5)
	rawListTime, err := b.timeRawLists(
		b.newCheckAllCommand().line, b.newCheckAllCommand().expected, func(string) bool { return true },
	)
	if err != nil {
		return err
	}
	b.targetResults.addRatio("`hrtop check -A`", durations[0], "its bare lists", rawListTime, 1.25)
	helmTime, err := b.timeCommand(b.cluster.Kubeconfig, "helm list -A --max 0", newAppCopy(1).Name)
	b.targetResults.addRatio("`hrtop check -A`", durations[0], "`helm list -A`", helmTime, 0.01)
	return err
}

// measureActions times actions on the template release, and then stops the controllers so that they do not compete for
// CPU.
func (b *bench) measureActions() error {
	hrtopCommand := func(verb, expected string) commandCase {
		return commandCase{"hrtop " + verb + " --yes " + templateApp.Key(), expected}
	}
	fluxCommand := func(verb, flags, expected string) commandCase {
		return commandCase{
			fmt.Sprintf("flux %s hr %s -n %s %s", verb, templateApp.Name, templateApp.Namespace, flags), expected,
		}
	}
	const appliedText = "applied revision"
	durations, err := b.timeRoundRobin(b.cluster.Kubeconfig, 5,
		hrtopCommand("suspend", "Suspended."), hrtopCommand("resume", "Ready at"),
		hrtopCommand("reconcile", "Ready at"), hrtopCommand("reconcile --with-source", "Ready at"),
		fluxCommand("suspend", "", "suspended"), fluxCommand("resume", "", appliedText),
		fluxCommand("reconcile", "", appliedText), fluxCommand("reconcile", "--with-source", appliedText))
	if err != nil {
		return err
	}
	for i, verb := range []string{"suspend", "resume", "reconcile", "reconcile --with-source"} {
		b.targetResults.addRatio("`hrtop "+verb+"`", durations[i], "flux", durations[i+4], 0.5)
	}
	return errors.Join(b.measurePushes(), b.stopControllers())
}

func (b *bench) stopControllers() error {
	return errors.Join(b.cluster.HelmController.Kill(), b.cluster.SourceController.Kill())
}

func (b *bench) measureWithLatency() (err error) {
	tcpProxy, err := proxy.NewTCP(b.cluster.Server)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tcpProxy.Close()) }()
	tcpProxy.SetDelay(50 * time.Millisecond)
	kubeconfig := filepath.Join(b.cluster.Dir, "delayed.kubeconfig")
	if err := b.cluster.WriteKubeconfig(kubeconfig, cluster.Access{Server: tcpProxy.URL()}); err != nil {
		return err
	}
	durations, err := b.timeRoundRobin(kubeconfig, defaultRunCount, b.newCheckAllCommand(), b.newFluxGetCommand())
	if err != nil {
		return err
	}
	b.targetResults.addRatio("`hrtop check -A`, 100 ms away", durations[0], "`flux get hr -A`", durations[1], 0.5)
	hrtopTime, err := b.timeFirstScreen(b.newHrtopScreen(kubeconfig))
	if err != nil {
		return err
	}
	k9sTime, err := b.timeFirstScreen(b.newK9sScreen(kubeconfig))
	b.targetResults.addRatio("first full screen, 100 ms away", hrtopTime, "k9s", k9sTime, 0.2)
	return err
}
