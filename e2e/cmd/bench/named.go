package main

import (
	"fmt"
	"slices"
)

// measureNamedCommands compares the single-release commands with those of Helm and Flux.
func (b *bench) measureNamedCommands() error {
	app := newAppCopy(5)
	durations, err := b.timeRoundRobin(b.cluster.Kubeconfig, defaultRunCount,
		commandCase{"hrtop history " + app.Key(), "deployed"},
		commandCase{fmt.Sprintf("helm history %s -n %s", app.Name, app.Namespace), "deployed"},
		commandCase{"hrtop check " + app.Key(), "1 release"},
		commandCase{fmt.Sprintf("flux get hr %s -n %s", app.Name, app.Namespace), app.Name})
	if err != nil {
		return err
	}
	b.targetResults.addRatio("`hrtop history` of one release", durations[0], "`helm history`", durations[1], 0.5)
	b.targetResults.addRatio("`hrtop check` of one", durations[2], "`flux get hr NAME`", durations[3], 1)
	return nil
}

// measureNamedCommandsAtScale compares each single-release command on this cluster and on smallBench, which has ten
// releases.
func (b *bench) measureNamedCommandsAtScale(smallBench *bench) error {
	key := newAppCopy(5).Key()
	scanTime, err := b.timeRawLists("hrtop reconcile --dry-run "+key, "Dry run", func(path string) bool {
		return path == "/apis/helm.toolkit.fluxcd.io/v2/helmreleases"
	})
	if err != nil {
		return err
	}
	readCommands := []commandCase{
		{"check", "1 release"}, {"get", key}, {"history", "deployed"}, {"history -o markdown", "deployed"},
		{"diff", "revision 5"}, {"wait", "Ready at"}, {"suspend --dry-run", "Dry run"},
	}
	for _, command := range slices.Concat(readCommands, []commandCase{
		{"reconcile --dry-run", "Dry run"}, {"reset --dry-run", "Dry run"},
	}) {
		buildCommand := func(b *bench) commandCase {
			return commandCase{
				fmt.Sprintf("hrtop %s %s --kubeconfig %s", command.line, key, b.cluster.Kubeconfig), command.expected,
			}
		}
		durations, err := b.timeRoundRobin(
			b.cluster.Kubeconfig, defaultRunCount, buildCommand(b), buildCommand(smallBench),
		)
		if err != nil {
			return err
		}
		label := "`" + command.line + "` of one among 10,000"
		if slices.Contains(readCommands, command) {
			b.targetResults.addRatio(label, durations[0], "among 10", durations[1], 1.5)
		} else {
			b.targetResults.addRatio(
				label, durations[0], "among 10, plus a bare list of the HelmReleases", durations[1]+scanTime, 1.5,
			)
		}
	}
	return nil
}
