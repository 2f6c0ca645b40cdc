package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"hrtop/e2e/cluster"
)

// invalidManifest is YAML that kustomize cannot parse.
const invalidManifest = "kind: [broken"

// valuesFromSettingsSpec reads the message from the ConfigMap of formatSettingsConfigMap.
const valuesFromSettingsSpec = "{valuesFrom: [{kind: ConfigMap, name: settings}]}"

// deployFromGit installs apps through a Kustomization, and waits until all are deployed.
func (b *testBed) deployFromGit(s cluster.Sync, apps ...cluster.App) (sha string) {
	b.t.Helper()
	sha = b.pushApps(s, apps...)
	b.requireNoError(b.cluster.ApplySync(b.ctx, s))
	b.waitForObject(s.Ref(), cluster.IsAppliedAt(sha))
	for _, app := range apps {
		b.requireNoError(b.cluster.WaitUntilDeployed(b.ctx, app))
	}
	return sha
}

// pushAppsWithoutFetch publishes and commits apps without reconciling any source.
func (b *testBed) pushAppsWithoutFetch(s cluster.Sync, apps ...cluster.App) (sha string) {
	b.t.Helper()
	files := cluster.Files{}
	for _, app := range apps {
		b.requireNoError(b.cluster.PublishChart(b.ctx, app))
		manifest, err := app.RenderManifest()
		b.requireNoError(err)
		files[s.FilePath(app.Name)] = manifest
	}
	return b.pushFiles(s.Repo, files)
}

func (b *testBed) pushSync(parent, child cluster.Sync) {
	b.t.Helper()
	manifest, err := child.RenderManifest()
	b.requireNoError(err)
	b.pushFiles(parent.Repo, cluster.Files{parent.FilePath(child.Name): manifest})
}

// fetchSource requests a reconcile of the repository, instead of waiting for spec.interval.
func (b *testBed) fetchSource(s cluster.Sync) {
	b.t.Helper()
	b.requireNoError(b.cluster.FetchRepo(b.ctx, s.Repo))
}

// pushFailingManifest commits manifest, and waits until the Kustomization has failed on that commit.
func (b *testBed) pushFailingManifest(s cluster.Sync, manifest string) (sha string) {
	b.t.Helper()
	sha = b.pushFiles(s.Repo, cluster.Files{s.FilePath("faulty"): manifest})
	b.fetchSource(s)
	b.waitForObject(s.Ref(), cluster.HasFailedAt(sha))
	return sha
}

// removeFailingManifest reverts pushFailingManifest in Git, without a fetch.
func (b *testBed) removeFailingManifest(s cluster.Sync) (sha string) {
	b.t.Helper()
	sha, err := b.cluster.PushRemoval(b.ctx, s.Repo, s.FilePath("faulty"))
	b.requireNoError(err)
	return sha
}

func (b *testBed) formatSettingsConfigMap(msg string) string {
	return fmt.Sprintf(
		"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: settings}, data: {values.yaml: 'msg: %s'}}",
		b.namespace,
		msg,
	)
}

// formatUnreadyDeployment returns a Deployment that never becomes ready.
func (b *testBed) formatUnreadyDeployment() string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: %s, name: sidecar}
spec:
  selector: {matchLabels: {app: sidecar}}
  template:
    metadata: {labels: {app: sidecar}}
    spec: {containers: [{name: main, image: "sidecar:hang"}]}
`, b.namespace)
}

// connectWithShippedRoles connects as a user bound only to roles from docs/roles, in the test namespace.
func (b *testBed) connectWithShippedRoles(roles ...string) *hrtop {
	b.t.Helper()
	return b.connectWithAccess(cluster.Access{User: b.createUserWithRoles(b.namespace, roles...)})
}

func (b *testBed) assertNewestRevision(app cluster.App, expected int) {
	b.t.Helper()
	if records := b.listRecords(app); records[len(records)-1].Revision() != expected {
		b.t.Fatalf("expected %s at v%d, got %s", app.Key(), expected, records[len(records)-1].Name)
	}
}

func (b *testBed) assertLiveMessage(app cluster.App, msg string) {
	b.t.Helper()
	if liveMessage := b.getLiveMessage(app); liveMessage != msg {
		b.t.Fatalf("expected %s to serve %q, got %q", app.Key(), msg, liveMessage)
	}
}

// formatShortCommit formats sha as hrtop prints it.
func formatShortCommit(sha string) string { return "main@" + sha[:7] }

// backgroundCommand is a command whose output can be read while it runs.
type backgroundCommand struct {
	bed        *testBed
	cmd        *exec.Cmd
	outputPath string
}

func (b *testBed) startInBackground(h *hrtop, args ...string) backgroundCommand {
	b.t.Helper()
	output, err := os.Create(filepath.Join(b.t.TempDir(), "output"))
	b.requireNoError(err)
	cmd := h.newCommand(args...)
	cmd.Stdout, cmd.Stderr = output, output
	b.requireNoError(cmd.Start())
	b.requireNoError(output.Close())
	return backgroundCommand{b, cmd, output.Name()}
}

func (w backgroundCommand) readOutput() string {
	w.bed.t.Helper()
	text, err := os.ReadFile(w.outputPath)
	w.bed.requireNoError(err)
	return string(text)
}

// waitForOutput waits until the output contains every string in expectedTexts.
func (w backgroundCommand) waitForOutput(expectedTexts ...string) {
	w.bed.t.Helper()
	w.bed.waitUntil(func() error {
		output := w.readOutput()
		missing := findMissingSubstrings(output, expectedTexts)
		if len(missing) == 0 {
			return nil
		}
		err := fmt.Errorf("expected %q, but hrtop printed:\n%s", missing, output)
		if strings.ContainsAny(output, "✔✖") {
			w.bed.t.Fatal(err)
		}
		return err
	})
}

func (w backgroundCommand) waitForExit(code int) commandResult {
	w.bed.t.Helper()
	if err := w.cmd.Wait(); w.cmd.ProcessState == nil {
		w.bed.t.Fatal(err)
	}
	r := commandResult{args: w.cmd.Args[1:], stdout: w.readOutput(), exitCode: w.cmd.ProcessState.ExitCode()}
	if r.exitCode != code {
		w.bed.t.Fatalf("expected exit %d, but %s", code, r)
	}
	return r
}
