package report_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/kube/preview/previewtest"
	"hrtop/kube/remediation"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

var update = flag.Bool("update", false, "rewrite testdata/incidents/*.txt")

// unlimitedWidth disables wrapping, so that a changed word changes one line of a golden file.
const unlimitedWidth = 1 << 20

func TestIncidents_MatchGoldenFiles(t *testing.T) {
	installFakeHelm(t)
	requests := listAllRequests(t)
	for _, name := range kubetest.ListFixtures(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := previewtest.Start(t, name)
			actual := formatIncident(t, server, requests)
			if writes := server.Writes(); len(writes) > 0 {
				t.Errorf("writes = %v, expected none", writes)
			}
			assertGoldenFile(t, filepath.Join(kubetest.FindFixtureDirectory(t), name+".txt"), actual)
		})
	}
}

// installFakeHelm makes rollback plans independent of the host's PATH. The file is never executed.
func installFakeHelm(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"helm", "helm.exe"} {
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o700))
	}
	t.Setenv("PATH", dir)
}

// listAllRequests parses the model.Action constants, so that a new action is always covered.
func listAllRequests(t *testing.T) []plan.Request {
	files, err := filepath.Glob("../../model/*.go")
	requireNoError(t, err)
	var requests []plan.Request
	for _, file := range files {
		source, err := os.ReadFile(file)
		requireNoError(t, err)
		for _, match := range regexp.MustCompile(`(?m)^\t\w+ +Action = "([^"]+)"`).FindAllSubmatch(source, -1) {
			requests = append(requests, plan.Request{Action: model.Action(match[1]), User: kubetest.User})
		}
	}
	if len(requests) == 0 {
		t.Fatal("found no actions")
	}
	requests = append(requests, plan.Request{Action: model.WithSource, Force: true, User: kubetest.User})
	slices.SortFunc(requests, func(a, b plan.Request) int {
		return strings.Compare(report.FormatTitle(a), report.FormatTitle(b))
	})
	return requests
}

// formatIncident formats the findings of the incident's release, its remedies, and the plan for each request.
func formatIncident(t *testing.T, server *kubetest.Server, requests []plan.Request) string {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	if server.Incident.WithoutSecrets {
		server.ForbidVerbs("secrets")
	}
	cluster := clusterset.NewCluster(ctx, server.NewClient(), watch.Scope{})
	executor := remediation.NewExecutor(clusterset.NewSet(ctx, clusterset.Options{}, cluster))
	requireNoError(t, cluster.WaitLoaded(ctx))
	found := cluster.FindRelease(server.GetReleaseRef().Key)
	if found == nil {
		t.Fatalf("release %s not found", server.GetReleaseRef().Key)
	}
	// check and fix load a named release at this DetailLevel.
	defer cluster.RetainDetails(clusterset.DetailAll, found.ID)()
	releases, err := cluster.GetReleases(ctx, []model.ID{found.ID}, clusterset.DetailAll)
	requireNoError(t, err)
	release := releases[0]

	var code model.Code
	if len(release.Findings) > 0 {
		code = release.Findings[0].Code
	}
	if string(code) != server.Incident.Code {
		t.Errorf("first finding = %q, expected %q", code, server.Incident.Code)
	}

	var out strings.Builder
	writeSection := func(title string, lines []text.Line) {
		fmt.Fprintf(&out, "\n== %s\n", title)
		for _, line := range lines {
			fmt.Fprintln(&out, strings.TrimRight(line.String(), " "))
		}
	}
	writeSection("Findings", report.FormatFindings(release, unlimitedWidth))
	formatRemedy := func(label string, isAttended bool) []text.Line {
		plans, err := executor.PreparePlans(
			ctx,
			[]model.ID{release.ID},
			remediation.PlanOptions{Request: plan.Request{Unattended: !isAttended}},
		)
		requireNoError(t, err)
		choice := string(plans[0].Request.Action)
		if plans[0].Refusal != "" {
			choice = "nothing: " + plans[0].Refusal
		}
		return report.FormatField(label, text.Plain.Render(choice), unlimitedWidth)
	}
	writeSection("Fix", slices.Concat(formatRemedy("Asked", true), formatRemedy("Unasked", false)))
	for _, request := range requests {
		plans, err := executor.PreparePlans(ctx, []model.ID{release.ID}, remediation.PlanOptions{Request: request})
		requireNoError(t, err)
		writeSection(
			report.FormatTitle(request),
			report.FormatPlan(plans[0], clusterset.Connection{Paths: []string{"cluster.json"}}, unlimitedWidth),
		)
	}
	return replaceVolatileText(strings.TrimPrefix(out.String(), "\n"))
}

// volatilePatterns match the text that differs between runs, or between recordings of one incident.
var volatilePatterns = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`just now|\b\d+[smhd] ago`), "<age> ago"},
	{regexp.MustCompile(`\b\d\d:\d\d UTC`), "<time> UTC"},
	{regexp.MustCompile(`\(hidden:[0-9a-f]+\)`), "(hidden:<tag>)"},
	{regexp.MustCompile(`would be too large: \d+ KiB`), "would be too large: <size> KiB"},
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "127.0.0.1:<port>"},
	{regexp.MustCompile(`(set-aside\.v1\.\S+\.v\d+\.)[0-9a-f]{8}-\d+`), "$1<uid>-<version>"},
}

func replaceVolatileText(text string) string {
	for _, rule := range volatilePatterns {
		text = rule.pattern.ReplaceAllString(text, rule.replacement)
	}
	return text
}

func assertGoldenFile(t *testing.T, file, actual string) {
	if *update {
		requireNoError(t, os.WriteFile(file, []byte(actual), 0o644))
		return
	}
	expected, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v; run make golden", err)
	}
	if actual != string(expected) {
		t.Errorf(
			"output differs from the golden file; run make golden to update it:\n%s",
			udiff.Unified(filepath.Base(file), "now", string(expected), actual),
		)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
