// Sandbox runs a local Flux cluster with incidents staged in it.
//
//	sandbox [flags] [-- COMMAND [ARG…]]
//
// It runs COMMAND with KUBECONFIG set and the Helm CLI on the PATH, and then
// stops the cluster. Without a command it waits for a signal.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
	"hrtop/e2e/proxy"
)

type options struct {
	kubeconfig       string
	stagesAll        bool
	isStaging        bool
	shiftsTime       bool
	recordingPath    string
	fixtureDirectory string
	incidentNames    string
	listsIncidents   bool
	command          []string
}

func main() {
	log.SetFlags(0)
	var opts options
	flag.StringVar(&opts.kubeconfig, "kubeconfig", "", "write the kubeconfig to `PATH` (default .sandbox/kubeconfig)")
	flag.BoolVar(&opts.stagesAll, "all", false, "stage every incident, not only the tour")
	flag.BoolVar(&opts.isStaging, "staging", false, "stage the demo's second cluster in place of the tour")
	flag.BoolVar(
		&opts.shiftsTime, "shift", false,
		"shift the times that are recorded or served, so that releases are days old and incidents minutes or hours",
	)
	flag.StringVar(&opts.recordingPath, "record", "", "write the cluster's objects to `FILE` and exit")
	flag.StringVar(
		&opts.fixtureDirectory, "fixtures", "", "record every incident in a file of its own in `DIR` and exit",
	)
	flag.StringVar(&opts.incidentNames, "only", "", "stage only the incidents with these comma-separated `NAMES`")
	flag.BoolVar(&opts.listsIncidents, "list", false, "print each incident's release, finding code and name, and exit")
	flag.Parse()
	opts.command = flag.Args()

	err := runSandbox(opts)
	// The command has printed its own error, so propagate only its status code. Log any other error.
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok && err.Error() == exitErr.Error() {
		os.Exit(exitErr.ExitCode())
	}
	if err != nil {
		log.Fatal("sandbox: ", err)
	}
}

func runSandbox(opts options) (err error) {
	incidents, err := opts.selectIncidents()
	if err != nil {
		return err
	}
	if opts.listsIncidents {
		printIncidents(incidents)
		return nil
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	timeline := incident.NewTimeline()
	log.Print("Starting Kubernetes and Flux…")
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	defer func() {
		if stopErr := c.Stop(); stopErr != nil {
			err = errors.Join(err, stopErr)
		}
	}()

	if opts.fixtureDirectory != "" {
		return recordFixtures(ctx, c, incidents, opts.fixtureDirectory)
	}
	if !opts.isStaging {
		incidents = append(incidents, incident.ListHealthyReleases()...)
	}
	var timeShift shift
	if opts.shiftsTime {
		err = stageIncidents(ctx, c, incidents, timeline.StageIncidents)
		timeShift = timeline.Phases()
	} else {
		err = stageIncidents(ctx, c, incidents, incident.StageConcurrently)
	}
	if err != nil {
		return err
	}
	if opts.recordingPath != "" {
		return recordCluster(ctx, c, opts.recordingPath, timeShift)
	}
	go relayControllerLog(ctx, c)
	if !opts.shiftsTime {
		return serveCluster(ctx, c, opts, c.Server)
	}
	shiftProxy, err := proxy.NewHTTP(c.Server, c.Certificate.Cert, c.Certificate.Key)
	if err != nil {
		return err
	}
	shiftProxy.SetHook(timeShift.serveShiftedResponse)
	return errors.Join(serveCluster(ctx, c, opts, shiftProxy.URL()), shiftProxy.Close())
}

func (o options) selectIncidents() ([]incident.Incident, error) {
	switch {
	case (o.shiftsTime || o.isStaging) && (o.stagesAll || o.incidentNames != "" || o.fixtureDirectory != ""):
		return nil, errors.New("-shift and -staging cannot be combined with -all, -only or -fixtures")
	case o.isStaging:
		return incident.ListStagingReleases(), nil
	case o.incidentNames != "":
		var namedIncidents []incident.Incident
		for _, name := range slices.Compact(slices.Sorted(strings.SplitSeq(o.incidentNames, ","))) {
			i, err := incident.FindByName(name)
			if err != nil {
				return nil, err
			}
			namedIncidents = append(namedIncidents, i)
		}
		return namedIncidents, nil
	case o.stagesAll || o.fixtureDirectory != "":
		return incident.ListAll(), nil
	default:
		return incident.ListDemoIncidents(), nil
	}
}

func printIncidents(incidents []incident.Incident) {
	for _, i := range incidents {
		code := i.Code
		if code == "" || i.WithoutSecrets {
			code = "-"
		}
		fmt.Printf("%s/%s %s %s\n", i.Namespace, i.Release, code, i.Name)
	}
}

// stager is incident.StageConcurrently, or a Timeline's Stage.
type stager func(context.Context, *cluster.Cluster, []incident.Incident, func(incident.Incident)) error

func stageIncidents(ctx context.Context, c *cluster.Cluster, incidents []incident.Incident, stageAll stager) error {
	log.Printf("Staging %d releases…", len(incidents))
	for n, i := range incidents {
		incidents[n] = i.WithKustomization()
	}
	stagingStart, stagedCount := time.Now(), 0
	return stageAll(ctx, c, incidents, func(i incident.Incident) {
		stagedCount++
		log.Printf("%3d/%d %3.0fs  %-38s %s",
			stagedCount, len(incidents), time.Since(stagingStart).Seconds(), i.Namespace+"/"+i.Release, i.Code)
	})
}

// serveCluster writes the kubeconfig and runs the command. Without a command it waits for a signal.
func serveCluster(ctx context.Context, c *cluster.Cluster, opts options, server string) (err error) {
	kubeconfig := filepath.Join(string(c.Tools), "kubeconfig")
	if opts.kubeconfig != "" {
		if kubeconfig, err = filepath.Abs(opts.kubeconfig); err != nil {
			return err
		}
	}
	if err := rejectForeignKubeconfig(kubeconfig); err != nil {
		return err
	}
	if err := c.WriteKubeconfig(kubeconfig, cluster.Access{Server: server}); err != nil {
		return err
	}
	defer func() {
		if err := os.Remove(kubeconfig); err != nil {
			log.Print("sandbox: ", err)
		}
	}()

	if len(opts.command) == 0 {
		fmt.Printf("export KUBECONFIG=%s\n", kubeconfig)
		log.Printf("The sandbox is ready; its logs are in %s. Ctrl-C stops it.", c.Dir)
		<-ctx.Done()
		return nil
	}
	// Set PATH on this process, so that it also applies to the lookup of the command.
	path := c.Tools.BinDir() + string(os.PathListSeparator) + os.Getenv("PATH")
	if err := errors.Join(os.Setenv("PATH", path), os.Setenv("KUBECONFIG", kubeconfig)); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, opts.command[0], opts.command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// Send SIGTERM, so that a full-screen program can restore the terminal.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd.Run()
}

// rejectForeignKubeconfig returns an error if path is a kubeconfig for another cluster, to avoid overwriting it.
func rejectForeignKubeconfig(path string) error {
	config, err := clientcmd.LoadFromFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for name := range config.Clusters {
		if name != cluster.ContextName {
			return fmt.Errorf("%s is the kubeconfig of %q, and the sandbox would overwrite it", path, name)
		}
	}
	return nil
}
