package main

import "time"

// session configures how hrtop is started for an image.
type session struct {
	name          string
	scheme        colorScheme
	width, height int
	args          string
}

// step is a sequence of keys, and the expectedTexts to wait for afterwards.
type step struct{ keys, expectedTexts []string }

func expectTexts(texts ...string) step           { return step{expectedTexts: texts} }
func pressKeys(keys ...string) step              { return step{keys: keys} }
func (c step) waitForTexts(texts ...string) step { return step{c.keys, texts} }

// screenshot is an image of the screen after its steps.
type screenshot struct {
	session
	steps []step
}

// animation is a GIF with one image per frame.
type animation struct {
	session
	frames []frame
}

type frame struct {
	step
	duration time.Duration
}

const (
	lockedRelease    = "payments/api"
	bothClustersArgs = "--demo --contexts demo,staging"
)

// lockedReleaseStep waits for the payloads of the newest and the oldest record.
var lockedReleaseStep = expectTexts("● live", "Locked.", "2.5.0", "2.3.0")

// screenshots wait only for texts of the selected release, because the layout determines which other rows are visible.
var screenshots = []screenshot{
	{session{"overview", darkScheme, 124, 34, lockedRelease}, []step{lockedReleaseStep}},
	{session{"80x24", darkScheme, 80, 24, lockedRelease}, []step{expectTexts("● live", "Locked.", "2.5.0")}},
	{session{"light", lightScheme, 124, 34, "search/indexer"}, []step{expectTexts("● live", "did not become ready")}},
	{session{"kustomization", darkScheme, 124, 34, "billing/dunning"}, []step{expectTexts("● live", "spec.interval")}},
	{
		session{"plan", darkScheme, 110, 28, lockedRelease},
		[]step{lockedReleaseStep, pressKeys("f").waitForTexts("y confirm")},
	},
	{
		session{"diff", darkScheme, 140, 34, lockedRelease},
		[]step{lockedReleaseStep, pressKeys("d").waitForTexts("objects changed", "hotfix")},
	},
	{session{"preview", darkScheme, 124, 42, "shipping/routing"}, []step{
		expectTexts("● live", "immutable field of"), pressKeys("d").waitForTexts("next reconcile"),
		pressKeys("o").waitForTexts("It would fail"),
	}},
	{session{"clusters", darkScheme, 132, 34, bothClustersArgs}, []step{expectTexts("2 clusters", "by Helm CLI")}},
	{
		session{"compare", darkScheme, 80, 24, bothClustersArgs},
		[]step{expectTexts("2 clusters"), pressKeys("=").waitForTexts("different")},
	},
}

// unlockAnimation selects the locked release and fixes it.
var unlockAnimation = animation{session{"heal", darkScheme, 100, 28, ""}, []frame{
	{expectTexts("● live", "by Helm CLI"), 2 * time.Second},
	{pressKeys("/", "p").waitForTexts("/p"), 300 * time.Millisecond},
	{pressKeys("a", "y").waitForTexts("/pay"), 500 * time.Millisecond},
	{pressKeys("enter").waitForTexts("Locked.", "2.5.0"), 3 * time.Second},
	{pressKeys("f").waitForTexts("y confirm"), 4 * time.Second},
	{pressKeys("y").waitForTexts("Waiting for Flux"), 1500 * time.Millisecond},
	{expectTexts("Ready at"), 4 * time.Second},
}}
