package incident

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"hrtop/e2e/cluster"
)

const (
	// shortTimeoutSpec makes a hanging upgrade fail quickly, and keeps the default timeout for other actions. With 5s
	// the deadline can expire during a status poll, and the error then names a rate limiter instead of the object.
	shortTimeoutSpec      = "upgrade: {timeout: 7s}"
	shortTimeoutRetrySpec = "upgrade: {timeout: 7s, remediation: {retries: 1}}"

	// abandonedAge exceeds the age at which hrtop considers a Helm CLI operation abandoned.
	abandonedAge = 7 * time.Hour
)

// scenario runs the steps of a script. After the first error, all further steps are skipped.
type scenario struct {
	ctx               context.Context
	cluster           *cluster.Cluster
	usesKustomization bool
	timeline          *Timeline
	// app is the desired state. Scripts modify app and then call deployApp or applyApp.
	app cluster.App
	err error
}

// newApp derives the version from name, so that apps have varied, deterministic versions.
func newApp(namespace, name string) cluster.App {
	seed := crc32.ChecksumIEEE([]byte(name))
	return cluster.App{
		Namespace: namespace,
		Name:      name,
		Version:   fmt.Sprintf("%d.%d.%d", 1+seed%4, seed/4%15, seed/60%5),
		Values:    cluster.Values{Msg: "stable"},
	}
}

func (s *scenario) runStep(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

// stageSiblingApp runs script for a second app, whose name is this app's name plus suffix.
func (s *scenario) stageSiblingApp(suffix string, script func(*scenario)) {
	s.runStep(func() error {
		sibling := &scenario{
			ctx: s.ctx, cluster: s.cluster, usesKustomization: s.usesKustomization, timeline: s.timeline,
			app: newApp(s.app.Namespace, s.app.Name+suffix),
		}
		script(sibling)
		return sibling.err
	})
}

// bumpVersion increments the minor version of the app's chart.
func (s *scenario) bumpVersion() {
	s.runStep(func() error {
		var major, minor int
		_, err := fmt.Sscanf(s.app.Version, "%d.%d", &major, &minor)
		s.app.Version = fmt.Sprintf("%d.%d.0", major, minor+1)
		return err
	})
}

func (s *scenario) applyApp() {
	s.runStep(func() error {
		if s.usesKustomization {
			return s.cluster.ApplyThroughGit(s.ctx, NewNamespaceSync(s.app.Namespace), s.app)
		}
		return s.cluster.ApplyApp(s.ctx, s.app)
	})
}

func (s *scenario) deployApp() {
	s.applyApp()
	s.runStep(func() error { return s.cluster.WaitUntilDeployed(s.ctx, s.app) })
}

func (s *scenario) publishChart() {
	s.runStep(func() error { return s.cluster.PublishChart(s.ctx, s.app) })
}

// deployRevisions deploys count chart versions in sequence.
func (s *scenario) deployRevisions(count int) {
	s.deployApp()
	for range count - 1 {
		s.setAge(9 * day)
		s.bumpVersion()
		s.deployApp()
	}
}

// suspendRelease suspends the release and waits until the controller has observed the new generation.
func (s *scenario) suspendRelease() {
	s.runStep(func() error { return s.cluster.Suspend(s.ctx, s.app.Ref()) })
	s.waitForRelease(cluster.FluxObject.IsObserved)
}

func (s *scenario) reconcileObject(ref cluster.Ref) {
	s.runStep(func() error { return s.cluster.Reconcile(s.ctx, ref) })
}

func (s *scenario) applyManifests(documents string) {
	s.runStep(func() error { return s.cluster.CreateNamespace(s.ctx, s.app.Namespace) })
	s.runStep(func() error { return s.cluster.Apply(s.ctx, documents) })
}

func (s *scenario) patchObject(ref cluster.Ref, patch string) {
	s.runStep(func() error { return s.cluster.Patch(s.ctx, ref, patch) })
}

func (s *scenario) deleteObject(ref cluster.Ref) {
	s.runStep(func() error { return s.cluster.Delete(s.ctx, ref) })
}

// backdateObject subtracts abandonedAge from an object's timestamps. With a Timeline it is a no-op, because the phase
// determines the age.
func (s *scenario) backdateObject(ref cluster.Ref) {
	if s.timeline == nil {
		s.runStep(func() error { return s.cluster.BackdateObject(s.ctx, ref, abandonedAge) })
	}
}

// completeRollout sets the app's current and future pods to Run.
func (s *scenario) completeRollout() {
	s.runStep(func() error { return s.cluster.CompleteRollout(s.ctx, s.app.ObjectRef(cluster.Deployment)) })
}

// waitForRelease waits until the HelmRelease satisfies condition, and returns it.
func (s *scenario) waitForRelease(condition func(cluster.FluxObject) bool) (release cluster.FluxObject) {
	s.runStep(func() (err error) {
		release, err = s.cluster.WaitForObject(s.ctx, s.app.Ref(), condition)
		return err
	})
	return release
}

func (s *scenario) waitForReason(conditionType, reason string) {
	s.waitForRelease(cluster.HasReason(conditionType, reason))
}

func (s *scenario) waitForObject(ref cluster.Ref) {
	s.runStep(func() error { return s.cluster.WaitUntilExists(s.ctx, ref) })
}

func (s *scenario) waitForRecord(revision int, status string) {
	s.runStep(func() error { return s.cluster.WaitForRecord(s.ctx, s.app.RecordRef(revision), status) })
}

// packageChart packages the app's chart for the Helm CLI.
func (s *scenario) packageChart() (archive string) {
	s.runStep(func() (err error) {
		archive, err = s.cluster.PackageChart(s.app.Chart())
		return err
	})
	return archive
}

// runHelm runs `helm VERB RELEASE ARGS` in the app's namespace.
func (s *scenario) runHelm(verb string, args ...string) {
	s.waitForProcess(s.startHelm(verb, args...))
}

func (s *scenario) startHelm(verb string, args ...string) (helm *cluster.Process) {
	s.runStep(func() (err error) {
		helm, err = s.cluster.StartHelm(append([]string{verb, "--namespace", s.app.Namespace, s.app.Name}, args...)...)
		return err
	})
	return helm
}

func (s *scenario) waitForProcess(p *cluster.Process) { s.runStep(func() error { return p.Wait() }) }
func (s *scenario) killProcess(p *cluster.Process)    { s.runStep(func() error { return p.Kill() }) }

// startDedicatedController starts a dedicated helm-controller for the app, which the script may kill.
func (s *scenario) startDedicatedController() (controller *cluster.Process) {
	s.app.Shard = fmt.Sprintf("shard-%08x", crc32.ChecksumIEEE([]byte(s.app.Key())))
	s.runStep(func() (err error) {
		controller, err = s.cluster.StartShard(s.ctx, s.app.Shard)
		return err
	})
	return controller
}

// replaceController moves the app to the main helm-controller, which simulates a controller restart.
func (s *scenario) replaceController() {
	s.app.Shard = ""
	if s.usesKustomization {
		s.applyApp()
		return
	}
	s.patchObject(s.app.Ref(), fmt.Sprintf("metadata: {labels: {%s: null}}", cluster.ShardLabel))
}
