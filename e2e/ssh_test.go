package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

func TestSSH_SupportsResizeAndClipboard(t *testing.T) {
	t.Parallel()
	s, _ := newHrtop(t).openOverSSH("--demo", demoLockedRelease)
	s.waitForLine("›", demoLockedRelease)
	requireNoError(t, s.Resize(160, 40))
	s.waitForLine("RELEASE", "SOURCE")
	requireNoError(t, s.Resize(40, 8))
	s.waitForText("Too small")
	requireNoError(t, s.Resize(80, 24))
	s.waitForLine("›", demoLockedRelease)

	s.pressKeys("c")
	requireNoError(
		t,
		s.WaitUntil("the copy", func(string) bool { return strings.Contains(s.Clipboard(), "### locked") }),
	)
	s.pressKeys("q")
	s.assertExitCode(0)
}

// Adjacent demo releases differ, so every cursor key also redraws the panes.
func TestSSH_FitsKeyRepeatInLimitedBandwidth(t *testing.T) {
	t.Parallel()
	const (
		keyRepeatInterval = time.Second / 30
		bytesPerSecond    = 320_000 / 8
	)
	s, tcpProxy := newHrtop(t).openOverSSH("--demo")
	s.waitForText("RELEASE")
	requireNoError(t, s.Resize(126, 40))
	s.waitForText("CHART", " 1/")
	tcpProxy.SetDelay(100 * time.Millisecond)
	tcpProxy.SetRateLimit(bytesPerSecond)

	// The cursor reaches row 30 only with the last key, and only if no key was dropped.
	cursorKeys := strings.Repeat("j", 28) + strings.Repeat("k", 28)
	keys := cursorKeys + cursorKeys + strings.Repeat("j", 29)
	baseline := tcpProxy.DownloadedBytes()
	for _, key := range keys {
		s.pressKeys(string(key))
		time.Sleep(keyRepeatInterval)
	}
	logDuration(t, "key released, cursor at rest", func() { s.waitForText(" 30/") })

	// Bytes per key are compared with the bandwidth, since that is independent of machine load.
	bytesPerKey := (tcpProxy.DownloadedBytes() - baseline) / int64(len(keys))
	t.Logf("measured: %d bytes a key", bytesPerKey)
	if linkCapacity := int64(keyRepeatInterval * bytesPerSecond / time.Second); bytesPerKey > linkCapacity {
		t.Errorf("a key costs %d bytes, and the link carries %d before the next", bytesPerKey, linkCapacity)
	}
}

func TestSSH_ExitsOnDisconnectDuringPlan(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("locked-by-helm")
	h, p := b.connectThroughProxy()
	gate := proxy.NewGate()
	p.SetHook(proxy.ApplyIf(proxy.MatchNth(2, isStepWrite), gate.BlockRequest))
	s, tcpProxy := h.openOverSSH("-n", b.namespace)
	s.waitForLine(app.Key(), "locked")
	s.pressKeys("f")
	s.waitForText("Remove spec.suspend", "y confirm")
	s.pressKeys("y")
	b.waitForGate(gate)

	pid, err := os.ReadFile(filepath.Join(h.homeDirectory, "pid"))
	b.requireNoError(err)
	// A zombie counts as exited: a container may have no init process to reap it.
	isRunning := func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(string(pid))).Output()
		return len(state) > 0 && state[0] != 'Z'
	}
	if !isRunning() {
		t.Fatalf("ps does not show process %s", pid)
	}
	tcpProxy.DisconnectClients()
	logDuration(t, "process gone", func() {
		b.requireNoError(cluster.WaitUntil(b.ctx, func() error {
			if isRunning() {
				return fmt.Errorf("process %s outlives its connection", pid)
			}
			return nil
		}))
	})
	b.connectAsAdmin().waitForFinding(app, "half-applied")
}
