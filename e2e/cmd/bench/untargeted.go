package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/term"
)

// measureAllCommands times the commands and views that have no performance target.
func (b *bench) measureAllCommands() error {
	count := fmt.Sprintf("%d releases", b.fleet.releaseCount)
	file := filepath.Join(b.cluster.Dir, fmt.Sprint("snapshot-", b.fleet.releaseCount))
	if _, err := b.timeCommand(b.cluster.Kubeconfig, "hrtop snapshot -o "+file, count); err != nil {
		return err
	}
	return errors.Join(b.measureCommands(count,
		commandCase{"hrtop check", count}, commandCase{"hrtop check -o json", `"findings"`},
		commandCase{"hrtop snapshot", "HrtopSnapshot"},
		commandCase{"hrtop check --from " + file, count},
	), b.measureRelease(count, newAppCopy(5)))
}

func (b *bench) measureCommands(input string, commands ...commandCase) error {
	durations, err := b.timeRoundRobin(b.cluster.Kubeconfig, 3, commands...)
	for i := range durations {
		b.otherResults.addRow(
			input, "`"+strings.ReplaceAll(strings.TrimPrefix(commands[i].line, "hrtop "), b.cluster.Dir+"/", "")+"`",
			durations[i].String(),
		)
	}
	return err
}

// measureRelease times the single-release commands, and each view from its key press until it shows content.
func (b *bench) measureRelease(input string, app cluster.App) error {
	key := app.Key()
	if err := b.measureCommands(input,
		commandCase{"hrtop check " + key, "1 release"}, commandCase{"hrtop history " + key, "deployed"},
		commandCase{"hrtop diff " + key, "revision 5"},
		commandCase{"hrtop reconcile --dry-run " + key, "Dry run"},
	); err != nil {
		return err
	}
	return b.runScreen(b.newHrtopScreen(b.cluster.Kubeconfig, key), func(t *term.Terminal, _ elapsedTime) error {
		var times []string
		for _, view := range []struct{ name, key, expectedText string }{
			{"history", "\r", "Upgrade complete"}, {"diff", "d", "revision 5"}, {"values", "v", "msg:"},
			{"manifest", "m", "part-0"},
			{"resources", "p", "not in the cluster"}, {"events", "e", "No events"}, {"chain", "t", "HelmChart"},
			{"YAML", "y", "apiVersion"},
		} {
			time.Sleep(100 * time.Millisecond)
			before, start := t.Screen(), time.Now()
			t.TypeText(view.key)
			reachedAt, err := t.WaitUntilTimed(func(screen string) bool {
				return screen != before && strings.Contains(screen, view.expectedText)
			})
			if err != nil {
				return err
			}
			times = append(times, view.name+" "+elapsedTime(reachedAt.Sub(start)).String())
		}
		b.otherResults.addRow(input, "views, in turn", strings.Join(times, ", "))
		return nil
	})
}

// measureLargeReleases adds and times a release with a long history and one whose records are near the 1 MiB limit.
func (b *bench) measureLargeReleases() (err error) {
	var largeTails [2]payloadTail
	for i := range largeTails {
		if largeTails[i], err = newPayloadTail(b.fleet.metadata, 950<<10, uint64(i)); err != nil {
			return err
		}
	}
	longHistoryApp, largeRecordApp := newAppCopy(b.fleet.releaseCount), newAppCopy(b.fleet.releaseCount+1)
	b.fleet.releaseCount += 2
	if err := errors.Join(
		b.addNamespace(b.fleet.releaseCount-2),
		b.addRelease(longHistoryApp, 500, func(int) payloadTail { return b.fleet.smallTail }),
		b.addRelease(largeRecordApp, revisionCount, func(revision int) payloadTail { return largeTails[revision%2] }),
	); err != nil {
		return err
	}
	return errors.Join(
		b.measureRelease("500 revisions", longHistoryApp), b.measureRelease("950 KiB records", largeRecordApp),
	)
}
