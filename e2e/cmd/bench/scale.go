package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/e2e/term"
)

const eventsPerSecond = 200

func (b *bench) measureScale() error {
	check, err := b.timeRoundRobin(b.cluster.Kubeconfig, 5, b.newCheckAllCommand())
	if err != nil {
		return err
	}
	b.targetResults.addRatio("`hrtop check -A`, 10,000 releases", check[0], "1,000", b.baselineCheckTime, 11)
	s := b.newHrtopScreen(b.cluster.Kubeconfig)
	firstScreenTime, err := b.timeFirstScreen(s)
	if err != nil {
		return err
	}
	b.targetResults.addRatio("first full screen, 10,000 releases", firstScreenTime, "1,000", b.baselineScreenTime, 11)
	idle, err := b.measureIdleCost(s)
	b.targetResults.addRatio("peak memory, 10,000 releases", idle.peakMemory, "1,000", b.baselineMemory, 11)
	return err
}

// generateChurn writes until ctx is cancelled. Every fourth write starts or ends an upgrade, and the others update a
// record.
func (b *bench) generateChurn(ctx context.Context, eventCount *atomic.Int64) error {
	var group errgroup.Group
	group.SetLimit(4 * writerCount)
	ticker := time.NewTicker(time.Second / eventsPerSecond)
	defer ticker.Stop()
	const churnedReleaseCount = 2000
	for i := 0; ctx.Err() == nil; i++ {
		<-ticker.C
		group.Go(func() error {
			defer eventCount.Add(1)
			app := newAppCopy(1000 + i/8%churnedReleaseCount*4)
			if i%4 == 0 {
				return b.setReady(app, []metav1.ConditionStatus{metav1.ConditionUnknown, metav1.ConditionTrue}[i/4%2])
			}
			var change struct {
				Meta metav1.ObjectMeta `json:"metadata"`
			}
			change.Meta.Labels = map[string]string{"modifiedAt": fmt.Sprint(i)}
			return b.patchObject(app.RecordRef(1+i%revisionCount), change)
		})
	}
	return group.Wait()
}

func (b *bench) measureUnderChurn() error {
	return b.runScreen(b.newHrtopScreen(b.cluster.Kubeconfig), func(t *term.Terminal, _ elapsedTime) (err error) {
		ctx, stop := context.WithCancel(b.ctx)
		var eventCount atomic.Int64
		var churnGroup errgroup.Group
		churnGroup.Go(func() error { return b.generateChurn(ctx, &eventCount) })
		defer func() { stop(); err = errors.Join(err, churnGroup.Wait()) }()

		start := time.Now()
		time.Sleep(3 * time.Second)
		if err := b.measureKeyLatency(t); err != nil {
			return err
		}
		var rssSamples []byteSize
		for end := time.Now().Add(b.churnDuration); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(
			b.churnDuration / 100,
		) {
			rss, err := readMemory(t.PID(), "VmRSS")
			if err != nil {
				return err
			}
			rssSamples = append(rssSamples, rss)
		}
		windowSize := len(rssSamples) / 5
		label := fmt.Sprintf("memory at the end of %s of churn (%.0f events a second)",
			b.churnDuration, float64(eventCount.Load())/time.Since(start).Seconds())
		b.targetResults.addRatio(
			label, computePercentile(rssSamples[4*windowSize:], 1), "its first fifth",
			computePercentile(rssSamples[:windowSize], 1),
			1.1,
		)
		return nil
	})
}

// measureKeyLatency times each key press until its effect is on the emulated terminal.
func (b *bench) measureKeyLatency(t *term.Terminal) error {
	type keystroke struct {
		key       string
		condition func(string) bool
	}
	var moves, sorts, filters []keystroke
	for i := range 300 {
		moves = append(moves, keystroke{"j", containsAll(fmt.Sprintf(" %d/%d ", i+2, b.fleet.releaseCount))})
	}
	for range 100 {
		sorts = append(sorts, keystroke{"o", containsAll("by name")}, keystroke{"o", containsAll("last changed first")},
			keystroke{"o", func(screen string) bool { return !strings.Contains(screen, "last changed first") }})
	}
	for i := range 20 {
		query := fmt.Sprintf("team%dservice%d", i%5, i%10)
		filters = append(filters, keystroke{"/", containsAll("enter keep")})
		for end := range len(query) {
			filters = append(filters, keystroke{query[end : end+1], containsAll("/" + query[:end+1])})
		}
		filters = append(filters, keystroke{
			"\r", func(screen string) bool { return !strings.Contains(screen, "enter keep") },
		},
			keystroke{"\x1b[27u", func(screen string) bool { return !strings.Contains(screen, "/"+query) }})
	}
	for i, keystrokes := range [][]keystroke{moves, sorts, filters} {
		samples := make([]elapsedTime, len(keystrokes))
		for n, s := range keystrokes {
			start := time.Now()
			t.TypeText(s.key)
			reachedAt, err := t.WaitUntilTimed(s.condition)
			if err != nil {
				return err
			}
			samples[n] = elapsedTime(reachedAt.Sub(start))
			time.Sleep(time.Duration(30+n%9) * time.Millisecond)
		}
		label := fmt.Sprintf("key to frame, %s, 10,000 releases under churn, p99 (median %s)",
			[]string{"moving", "sorting", "filtering"}[i], computeMedian(samples))
		b.targetResults.addLimit(label, computePercentile(samples, 0.99), elapsedTime(16*time.Millisecond))
	}
	return nil
}
