package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/e2e/term"
)

const idleDuration = 30 * time.Second

// screen is a full-screen program. loadedTexts are the substrings that it displays once loaded.
type screen struct {
	term.Options
	loadedTexts []string
}

func (b *bench) newHrtopScreen(kubeconfig string, args ...string) screen {
	return screen{
		term.Options{Path: b.hrtopPath, Args: args, Env: b.buildEnvironment(kubeconfig), Width: 120, Height: 40},
		[]string{fmt.Sprintf("%d releases", b.fleet.releaseCount), "● live"},
	}
}

func (b *bench) newK9sScreen(kubeconfig string) screen {
	return screen{
		term.Options{
			Path: b.findProgram("k9s"),
			Args: []string{"-A", "--splashless", "-c", "helm.toolkit.fluxcd.io/v2/helmreleases"},
			Env:  b.buildEnvironment(kubeconfig), Width: 120, Height: 40,
		},
		[]string{fmt.Sprintf("[%d,%03d]", b.fleet.releaseCount/1000, b.fleet.releaseCount%1000), newAppCopy(1).Name},
	}
}

func containsAll(texts ...string) func(string) bool {
	return func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	}
}

// runScreen starts the program and calls run once it has loaded. It does nothing for a skipped tool.
func (b *bench) runScreen(s screen, run func(t *term.Terminal, loadTime elapsedTime) error) (err error) {
	if s.Path == "" {
		return nil
	}
	if err := errors.Join(
		os.MkdirAll(b.homeDirectory, 0o700),
		os.WriteFile(
			filepath.Join(b.homeDirectory, "config.yaml"), []byte("k9s:\n  skipLatestRevCheck: true\n"), 0o600,
		),
	); err != nil {
		return err
	}
	start := time.Now()
	t, err := term.Start(s.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	reachedAt, err := t.WaitUntilTimed(containsAll(s.loadedTexts...))
	if err != nil {
		return err
	}
	return run(t, elapsedTime(reachedAt.Sub(start)))
}

func (b *bench) timeFirstScreen(s screen) (elapsedTime, error) {
	samples := make([]elapsedTime, defaultRunCount)
	for i := range samples {
		err := b.runScreen(s, func(_ *term.Terminal, loadTime elapsedTime) error { samples[i] = loadTime; return nil })
		if err != nil {
			return 0, err
		}
	}
	return computeMedian(samples), nil
}

// idleCost is the resource usage of a loaded screen while the cluster does not change.
type idleCost struct {
	peakMemory   byteSize
	cpuUsage     fraction
	writtenBytes byteSize
}

func (b *bench) measureIdleCost(s screen) (cost idleCost, err error) {
	err = b.runScreen(s, func(t *term.Terminal, _ elapsedTime) error {
		time.Sleep(3 * time.Second)
		before, err := readCPUTime(t.PID())
		if err != nil {
			return err
		}
		// Ages change once a minute, so count only the bytes of intervals in which the text did not change.
		for range idleDuration / time.Second {
			text, writtenBytes := t.Screen(), len(t.Output())
			time.Sleep(time.Second)
			if newBytes := len(t.Output()) - writtenBytes; t.Screen() == text {
				cost.writtenBytes += byteSize(newBytes)
			}
		}
		cpuTimeAfter, err := readCPUTime(t.PID())
		if err != nil {
			return err
		}
		cost.cpuUsage = fraction(float64(cpuTimeAfter-before) / float64(idleDuration))
		cost.peakMemory, err = readMemory(t.PID(), "VmHWM")
		return err
	})
	return cost, err
}

func (b *bench) measureScreens() (err error) {
	var firstScreenTime [2]elapsedTime
	var idle [2]idleCost
	hrtop := b.newHrtopScreen(b.cluster.Kubeconfig)
	for i, s := range []screen{hrtop, b.newK9sScreen(b.cluster.Kubeconfig)} {
		if firstScreenTime[i], err = b.timeFirstScreen(s); err != nil {
			return err
		}
		if idle[i], err = b.measureIdleCost(s); err != nil {
			return err
		}
	}
	b.baselineScreenTime, b.baselineMemory = firstScreenTime[0], idle[0].peakMemory
	b.targetResults.addRatio("first full screen", firstScreenTime[0], "k9s", firstScreenTime[1], 0.2)
	b.targetResults.addRatio("peak memory", idle[0].peakMemory, "k9s", idle[1].peakMemory, 0.3)
	b.targetResults.addRatio("CPU while nothing changes", idle[0].cpuUsage, "k9s", idle[1].cpuUsage, 0.1)
	b.targetResults.addLimit("bytes while the screen does not change", idle[0].writtenBytes, 0)
	return b.runScreen(hrtop, func(t *term.Terminal, _ elapsedTime) error {
		return errors.Join(b.measureUpdateLatency(t), b.measureBytesPerMove(t, "healthy"))
	})
}

// measureUpdateLatency starts timing before the write is sent, so the result includes the API server's latency.
func (b *bench) measureUpdateLatency(t *term.Terminal) error {
	var samples []elapsedTime
	for i := range 100 {
		ready := []metav1.ConditionStatus{metav1.ConditionUnknown, metav1.ConditionTrue}[i%2]
		start := time.Now()
		if err := b.setReady(newAppCopy(3), ready); err != nil {
			return err
		}
		reachedAt, err := t.WaitUntilTimed(func(screen string) bool {
			return strings.Contains(screen, "upgrade running") == (i%2 == 0)
		})
		if err != nil {
			return err
		}
		samples = append(samples, elapsedTime(reachedAt.Sub(start)))
		time.Sleep(time.Duration(i%7) * 10 * time.Millisecond)
	}
	b.targetResults.addLimit(
		"a change reaches the screen, p95", computePercentile(samples, 0.95), elapsedTime(100*time.Millisecond),
	)
	return nil
}

// measureBytesPerMove includes the frame drawn after the release's records load, and moves far enough to scroll.
func (b *bench) measureBytesPerMove(t *term.Terminal, releaseState string) error {
	var samples []byteSize
	for range 40 {
		before := len(t.Output())
		t.TypeText("j")
		time.Sleep(300 * time.Millisecond)
		samples = append(samples, byteSize(len(t.Output())-before))
	}
	b.targetResults.addLimit(
		"bytes for a cursor move among "+releaseState+" releases, most", computePercentile(samples, 1), 1023,
	)
	return nil
}

func (b *bench) measureFailedReleases() error {
	const count = 300
	setAllConditions := func(ready metav1.ConditionStatus) error {
		return forEachParallel(0, count, func(i int) error { return b.setReady(newAppCopy(i*3+1), ready) })
	}
	if err := setAllConditions(metav1.ConditionFalse); err != nil {
		return err
	}
	s := b.newHrtopScreen(b.cluster.Kubeconfig)
	s.loadedTexts = append(s.loadedTexts, fmt.Sprint("✖ ", count))
	firstScreenTime, err := b.timeFirstScreen(s)
	if err != nil {
		return err
	}
	b.targetResults.addRatio("first full screen, 300 broken", firstScreenTime, "none broken", b.baselineScreenTime, 1.5)
	check, err := b.timeRoundRobin(b.cluster.Kubeconfig, 3, commandCase{
		"hrtop check -A", fmt.Sprint(count, " critical"),
	})
	if err != nil {
		return err
	}
	b.otherResults.addRow("1,000 releases, 300 timed out", "`check -A`", check[0].String())
	return errors.Join(b.runScreen(s, func(t *term.Terminal, _ elapsedTime) error {
		time.Sleep(time.Duration(check[0]))
		if err := b.measureBytesPerMove(t, "broken"); err != nil {
			return err
		}
		peakMemory, err := readMemory(t.PID(), "VmHWM")
		b.otherResults.addRow("1,000 releases, 300 timed out", "peak memory of the screen", peakMemory.String())
		return err
	}), setAllConditions(metav1.ConditionTrue))
}
