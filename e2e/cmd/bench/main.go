// Bench populates a local cluster, runs hrtop and the baseline tools, and prints the tables of docs/performance.md. A
// baseline tool that is not on the PATH is reported as skipped.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"hrtop/e2e/cluster"
)

// clusterOptions omits kube-controller-manager, which would consume CPU on the thousands of copied objects.
var clusterOptions = cluster.Options{NoControllerManager: true}

// bench is the state of one benchmark run.
type bench struct {
	ctx           context.Context
	cluster       *cluster.Cluster
	hrtopPath     string
	homeDirectory string
	fleet         fleet
	churnDuration time.Duration
	skippedParts  []string
	releaseCount  int

	targetResults, otherResults table
	// The results at 1,000 releases, which are the baseline for larger and failing clusters.
	baselineCheckTime, baselineScreenTime elapsedTime
	baselineMemory                        byteSize
}

func main() {
	log.SetFlags(log.Ltime)
	b := &bench{}
	flag.StringVar(&b.hrtopPath, "hrtop", "bin/hrtop", "the `PROGRAM` to measure")
	flag.DurationVar(&b.churnDuration, "churn", 10*time.Minute, "how long to watch memory under churn")
	skip := flag.String("skip", "", "comma-separated `PARTS` to leave out: flux, helm, k9s, 10000")
	flag.IntVar(&b.releaseCount, "fill", 0, "measure nothing, and keep a cluster of this many releases, for profiling")
	keepsCluster := flag.Bool("keep", false, "leave the filled cluster running until a signal, for profiling")
	flag.Parse()
	b.skippedParts = strings.Split(*skip, ",")
	if err := b.runSteps(*keepsCluster); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) runSteps(keepsCluster bool) (err error) {
	var stop context.CancelFunc
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if b.hrtopPath, err = filepath.Abs(b.hrtopPath); err != nil {
		return err
	}
	if b.cluster, err = cluster.Start(b.ctx, clusterOptions); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.Stop()) }()
	b.homeDirectory = filepath.Join(b.cluster.Dir, "bench-home")

	type step struct {
		name string
		run  func() error
	}
	newPopulateStep := func(n int) step {
		return step{fmt.Sprintf("filling to %d releases", n), func() error { return b.populateCluster(n) }}
	}
	steps := []step{
		{"previews", b.measurePreviews}, {"an open release", b.measureOpenRelease},
		{"deploying the model release", b.deployTemplate},
		newPopulateStep(10), {"every command and view", b.measureAllCommands},
		newPopulateStep(1000), {"actions", b.measureActions}, {"check", b.measureCheck},
		{"one release", b.measureNamedCommands}, {"screens", b.measureScreens},
		{"a failing server", b.measureFailingServer},
		{"100 ms of delay", b.measureWithLatency}, {"300 broken", b.measureFailedReleases},
		{"large releases", b.measureLargeReleases},
	}
	if !slices.Contains(b.skippedParts, "10000") {
		steps = append(
			steps, newPopulateStep(10_000), step{"scale", b.measureScale},
			step{"a second cluster", b.measureWithSecondCluster}, step{"every command and view", b.measureAllCommands},
			step{"churn", b.measureUnderChurn},
		)
	}
	if b.releaseCount > 0 {
		steps = []step{{"deploying the model release", b.prepareWithoutTiming}, newPopulateStep(b.releaseCount)}
		keepsCluster = true
	}
	for _, step := range steps {
		log.Print(step.name)
		if err = step.run(); err != nil {
			err = fmt.Errorf("%s: %w", step.name, err)
			break
		}
	}
	fmt.Printf("%s/%s, %d cores\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	b.targetResults.printMarkdown("What", "hrtop", "Compared with", "Result", "Target", "Met")
	b.otherResults.printMarkdown("Input", "What", "Time")
	if keepsCluster && err == nil {
		log.Print("the cluster runs until interrupted: KUBECONFIG=", b.cluster.Kubeconfig)
		<-b.ctx.Done()
	}
	return err
}
