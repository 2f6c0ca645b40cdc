package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/kube/preview"
	"hrtop/model"
	"hrtop/model/rollout"
	"hrtop/model/verdict"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

func (g *globalOptions) newWaitCommand() *cobra.Command {
	var goal rollout.Goal
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait NS/NAME...",
		Short: "Wait until a commit or a chart version is applied and Ready",
		Long: "Wait only reads, and prints each stage that the change passes. " +
			"It exits 0 once the change is applied and Ready,\n" +
			"1 on a timeout or as soon as Flux gives up, and 2 on an error.",
		Example: "  hrtop wait payments/api --revision \"$(git rev-parse HEAD)\"\n" +
			"  hrtop wait payments/api --version 2.4.1 --timeout 10m",
	}
	cmd.Flags().StringVar(&goal.Commit, "revision", "", "the `COMMIT` that must have arrived")
	cmd.Flags().StringVar(&goal.Version, "version", "", "the `CHART_VERSION` that must be deployed")
	cmd.Flags().DurationVar(&timeout, "timeout", model.DefaultTimeout, "how long to wait")
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		// An empty variable in a pipeline must not reduce the goal to a wait for Ready.
		switch flags := cmd.Flags(); {
		case len(names) == 0 && g.selector == "":
			return errors.New("name a release as NS/NAME, or select some with -l")
		case timeout <= 0:
			return fmt.Errorf("--timeout must be above zero, not %s", timeout)
		case flags.Changed("version") && goal.Version == "":
			return errors.New("--version needs a chart's version")
		case flags.Changed("revision"):
			goal.Commit, err = rollout.ParseCommit(goal.Commit)
			if err != nil {
				return err
			}
		}
		return g.runWait(cmd, names, goal, timeout)
	}
	return cmd
}

var errTimeout = errors.New("timed out")

func (g *globalOptions) runWait(cmd *cobra.Command, names []string, goal rollout.Goal, timeout time.Duration) error {
	set, err := g.openClusters(cmd.Context())
	if err != nil {
		return err
	}
	if g.demo || len(g.fromPaths) > 0 {
		return errors.New("nothing changes in a recording, so there is nothing to wait for")
	}
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), timeout, errTimeout)
	defer cancel()
	template := waitRun{
		out:            g.newOutput(cmd),
		timeout:        timeout,
		isMultiCluster: set.IsMultiCluster(),
		outputMutex:    new(sync.Mutex),
	}
	exitCodes := make([]int, len(set.Clusters()))
	errs := make([]error, len(set.Clusters()))
	// The awaited change may create the HelmRelease.
	query := clusterset.Query{Names: names, AllowMissing: goal != rollout.Goal{}}
	queryErr := set.ResolveConcurrently(ctx, query, func(i int, cluster *clusterset.Cluster) {
		run := template
		run.cluster = cluster
		exitCodes[i], errs[i] = run.waitForReleases(ctx, cancel, goal)
		switch {
		case errors.Is(errs[i], context.Canceled):
			errs[i] = nil
		case errs[i] != nil && set.IsMultiCluster():
			errs[i] = fmt.Errorf("%s: %w", cluster.Name(), errs[i])
		}
		if errs[i] != nil || exitCodes[i] != exitSuccess {
			cancel() // The first failure determines the exit code.
		}
	})
	return cmp.Or(context.Cause(cmd.Context()), cmp.Or(errs...), newExitError(slices.Max(exitCodes)), queryErr)
}

// explainLoadError returns an error that mentions --timeout if the timeout expired while the cluster was loading.
func (w *waitRun) explainLoadError(ctx context.Context, err error) error {
	if !errors.Is(context.Cause(ctx), errTimeout) {
		return err
	}
	timeoutErr := fmt.Errorf("timed out after %s (--timeout) while loading the cluster", w.timeout)
	if errors.Is(err, errTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return timeoutErr
	}
	return fmt.Errorf("%w: %w", timeoutErr, err)
}

// suggestionTimeout limits the search for a similar name after --timeout has expired.
const suggestionTimeout = time.Second

func (w *waitRun) explainMissingRelease(ctx context.Context, key model.Key) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), suggestionTimeout)
	defer cancel()
	if _, err := w.cluster.ResolveKey(ctx, key); err != nil && ctx.Err() == nil {
		return err
	}
	return fmt.Errorf("%s has no release %s", w.cluster.DisplayName(), key)
}

// waitForReleases waits for the selected releases of one cluster, and calls onFailure as soon as one fails.
func (w *waitRun) waitForReleases(ctx context.Context, onFailure func(), goal rollout.Goal) (int, error) {
	if err := w.cluster.Err(); err != nil {
		return exitSuccess, w.explainLoadError(ctx, err)
	}
	ids := w.cluster.SelectedIDs()
	if i := slices.IndexFunc(ids, func(id model.ID) bool { return id.Unclaimed }); i >= 0 {
		return exitError, fmt.Errorf("no HelmRelease manages %s", ids[i])
	}

	exitCodes := make([]int, len(ids))
	errs := make([]error, len(ids))
	var group sync.WaitGroup
	for i, id := range ids {
		group.Go(func() {
			exitCodes[i], errs[i] = w.waitForRelease(ctx, id, goal)
			if exitCodes[i] != exitSuccess {
				onFailure()
			}
		})
	}
	group.Wait()
	return slices.Max(append(exitCodes, exitSuccess)), cmp.Or(errs...)
}

// waitRun is the state of hrtop wait for one cluster. outputMutex is shared between clusters.
type waitRun struct {
	cluster        *clusterset.Cluster
	timeout        time.Duration
	out            *output
	isMultiCluster bool
	outputMutex    *sync.Mutex
}

func (w *waitRun) printStatus(symbol text.Line, id model.ID, message string) {
	w.outputMutex.Lock()
	defer w.outputMutex.Unlock()
	prefix := text.Join(text.Dim.Render(w.cluster.Now().UTC().Format(time.TimeOnly)+" "), symbol, text.NewPadding(1))
	// A write error must not change the exit code.
	_ = w.out.printLines(
		text.WrapWithPrefix(
			prefix,
			text.Join(text.Bold.Render(report.FormatName(id, w.isMultiCluster)+": "), text.Plain.Render(message)),
			w.out.getWidth(),
		)...)
}

// waitForRelease prints each stage of one release once, and returns its exit code.
func (w *waitRun) waitForRelease(ctx context.Context, id model.ID, goal rollout.Goal) (int, error) {
	printer := &stagePrinter{waitRun: w, id: id, printedMessages: map[string]bool{}}
	previewer := preview.NewPreviewer(w.cluster)
	progress, err := w.cluster.WaitForRollout(ctx, id.Key, goal, previewer.CompareChartWithSource,
		printer.printProgress)
	printer.printProgress(rollout.Progress{})
	if err == nil && progress.State == rollout.Completed && goal.Commit != "" {
		progress = w.checkDeclaredPolicy(ctx, previewer, id, progress)
	}
	switch statusErr := w.cluster.Status().Err; {
	case errors.Is(err, context.Canceled):
		return exitSuccess, nil
	case errors.Is(err, errTimeout) && statusErr != nil:
		return exitError, statusErr
	case errors.Is(err, errTimeout) && w.cluster.GetCachedRelease(id) == nil:
		return exitError, w.explainMissingRelease(ctx, id.Key)
	case errors.Is(err, errTimeout):
		w.printStatus(
			report.FormatSeveritySymbol(model.Critical), id,
			fmt.Sprintf("Timed out after %s. %s", w.timeout, progress.Message),
		)
		return exitFailure, nil
	case err != nil:
		return exitError, fmt.Errorf("%s: %w", id, w.cluster.API().ExplainError(err))
	case progress.State == rollout.Unknown:
		return exitError, fmt.Errorf("%s: %s", id, progress.Message)
	case progress.State == rollout.Failed:
		w.printStatus(report.FormatSeveritySymbol(model.Critical), id, progress.Message)
		return exitFailure, nil
	default:
		w.printSuccess(id, progress.Message)
		return exitSuccess, nil
	}
}

// checkDeclaredPolicy changes the state of a completed rollout to unknown if the commit declares a policy that makes
// kustomize-controller skip the HelmRelease.
func (w *waitRun) checkDeclaredPolicy(
	ctx context.Context, previewer *preview.Previewer, id model.ID, progress rollout.Progress,
) rollout.Progress {
	release := w.cluster.GetCachedRelease(id)
	if release == nil || release.HelmRelease.Meta.FindApplyPolicy() != "" {
		return progress // WaitForRollout has checked the policy of the live object.
	}
	policy, file, err := previewer.FindDeclaredPolicy(ctx, release)
	switch {
	case err != nil:
		progress.Message += " The commit's files were not checked for a policy that skips the HelmRelease: " +
			err.Error() + "."
	case policy != "":
		progress.State = rollout.Unknown
		progress.Message = fmt.Sprintf("kustomize-controller does not update the HelmRelease, which has %s in %s.",
			policy, file)
	}
	return progress
}

// printSuccess appends a failed spec check, which a goal overrides, so that the symbol matches that of hrtop check.
func (w *waitRun) printSuccess(id model.ID, message string) {
	severity := model.SeverityNone
	if release := w.cluster.GetCachedRelease(id); release != nil && release.Masker != nil {
		worstCheck := release.ComputeVerdict().FindWorstCheck()
		if worstCheck.State == verdict.Failed && worstCheck.Name == model.SpecCheck {
			severity, message = model.Warning, message+" "+worstCheck.Reason
		}
	}
	w.printStatus(report.FormatSeveritySymbol(severity), id, message)
}

// stageDebounceDelay is the minimum duration of a stage before it is printed as pending.
const stageDebounceDelay = time.Second

// stagePrinter prints each stage of one release once.
type stagePrinter struct {
	*waitRun
	id model.ID

	mu              sync.Mutex
	printedMessages map[string]bool
	currentStage    string
}

func (p *stagePrinter) printProgress(progress rollout.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, stage := range progress.CompletedStages {
		p.printOnce(report.FormatSeveritySymbol(model.Info), stage)
	}
	if progress.State != rollout.InProgress {
		progress.Message = ""
	}
	if progress.Message == p.currentStage {
		return
	}
	p.currentStage = progress.Message
	time.AfterFunc(stageDebounceDelay, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.currentStage == progress.Message {
			p.printOnce(text.Dim.Render("…"), p.currentStage)
		}
	})
}

func (p *stagePrinter) printOnce(symbol text.Line, message string) {
	if message != "" && !p.printedMessages[message] {
		p.printedMessages[message] = true
		p.printStatus(symbol, p.id, message)
	}
}
