package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"unicode"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
	"hrtop/e2e/term"
)

// injectionText has OSC 52, blink, bell and bidi control sequences, and Markdown and shell quote characters.
const injectionText = "\x1b]52;c;cHduZWQ=\a\x1b[5m\u009b2J\u202e```'$(id)'"

// escapedInjectionPrefix is the expected rendering of the start of injectionText.
const escapedInjectionPrefix = `\x1b]52;c;`

func assertNoControlCharacters(t *testing.T, location, output string) {
	t.Helper()
	if strings.ContainsFunc(
		output,
		func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) },
	) {
		t.Errorf("%s has a control character: %q", location, output)
	}
}

func quoteJSON(t *testing.T, text string) string {
	t.Helper()
	quotedJSON, err := json.Marshal(text)
	requireNoError(t, err)
	// YAML rejects a raw C1 control character, which JSON does not escape.
	return strings.ReplaceAll(string(quotedJSON), "\u009b", `\u009b`)
}

// stageInjectionText writes injectionText to each field that a chart, a workload or a kubeconfig controls.
func stageInjectionText(b *testBed) (*hrtop, cluster.App) {
	app := b.deployApp(b.newApp("api"))
	text := quoteJSON(b.t, injectionText)
	b.requireNoError(b.cluster.Suspend(b.ctx, app.Ref()))
	b.waitForRelease(app, cluster.FluxObject.IsObserved)
	b.requireNoError(b.cluster.PatchPayload(b.ctx, app.RecordRef(1), fmt.Sprintf(
		`{info: {status: failed, description: %s, notes: %[1]s}, config: {msg: %[1]s}, chart: {metadata: {version: `+
			`%[1]s}}, manifest: %s}`,
		text,
		quoteJSON(b.t, "kind: ConfigMap\n# "+injectionText),
	)))
	b.requireNoError(b.cluster.Patch(b.ctx, app.RecordRef(1), "metadata: {labels: {status: failed}}"))
	b.requireNoError(
		b.cluster.Patch(
			b.ctx,
			app.Ref(),
			fmt.Sprintf("{metadata: {annotations: {hrtop/suspend-reason: %s}}, spec: {values: {msg: %[1]s}}}", text),
		),
	)
	b.waitForRelease(app, cluster.FluxObject.IsObserved)
	b.requireNoError(b.cluster.PatchStatus(b.ctx, app.Ref(), fmt.Sprintf(
		`status: {lastAttemptedConfigDigest: null, conditions: [{type: Ready, status: "False", reason: `+
			`UpgradeFailed, message: %s, lastTransitionTime: "2026-01-01T00:00:00Z"}]}`,
		text,
	)))
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
apiVersion: v1
kind: Event
metadata: {namespace: %s, name: hostile}
involvedObject: {kind: HelmRelease, namespace: %[1]s, name: api}
reason: Hostile`, b.namespace)))
	b.requireNoError(b.cluster.Patch(b.ctx, cluster.Event.Ref(b.namespace, "hostile"), "message: "+text))

	// The proxy serves helm-controller's pod and log, since no kubelet runs it.
	h, p := b.connectThroughProxy()
	p.SetHook(proxy.ApplyIf(proxy.MatchResource("pods"), func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		response := `{"items": [{"metadata": {"namespace": "flux-system", "name": "helm-controller"}, "status": ` +
			`{"phase": "Running"}}]}`
		if strings.HasSuffix(r.URL.Path, "/log") {
			response = fmt.Sprintf(`{"level": "error", "msg": %s, "name": "api", "namespace": %q}`, text, b.namespace)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintln(w, response)
	}))
	config, err := os.ReadFile(h.kubeconfig)
	b.requireNoError(err)
	b.requireNoError(
		os.WriteFile(
			h.kubeconfig,
			bytes.ReplaceAll(config, []byte(": "+cluster.ContextName), []byte(": "+text)),
			0o600,
		),
	)
	return h, app
}

func TestOutput_EscapesControlCharacters(t *testing.T) {
	b := newTestBed(t)
	h, app := stageInjectionText(b)

	for _, command := range []string{
		"check", "check -o json", "check -o markdown", "history", "history -o json", "resume --dry-run",
	} {
		r := h.runCommand(append(strings.Fields(command), app.Key())...)
		r.assertContains(t, escapedInjectionPrefix)
		assertNoControlCharacters(t, command, r.stdout+r.stderr)
	}
	assertNoControlCharacters(t, "an error", h.runExpectingExit(2, "check", b.namespace+"/absent").stderr)
	for _, f := range h.runCheck(app.Key()).Releases[0].Findings {
		assertNoControlCharacters(t, "decoded JSON", f.Summary+f.Remedy+strings.Join(f.Evidence, ""))
	}
	assertInCodeBlock(t, h.runCommand("check", app.Key(), "-o", "markdown").stdout)

	s := h.openScreenWithSize(160, 40, "-n", b.namespace)
	waitForEscapedText := func(description string) {
		t.Helper()
		requireNoError(t, s.WaitUntil("the escaped text in "+description, func(screen string) bool {
			_, body, _ := strings.Cut(screen, "\n")
			return strings.Contains(body, escapedInjectionPrefix) || strings.Contains(body, `\e]52;c;`)
		}))
	}
	s.waitForLine("hrtop", escapedInjectionPrefix)
	waitForEscapedText("the overview")
	for key, view := range map[string]string{
		"v": "msg:", "m": "kind: ConfigMap", "e": "Hostile", "l": "error", "C": "Context", "r": "Remove spec.suspend",
	} {
		s.pressKeys(key)
		s.waitForText(view)
		waitForEscapedText(view)
		s.pressKeys("esc")
		s.waitForTextRemoval(view)
	}
	s.pressKeys("m")
	s.waitForText("kind: ConfigMap")
	s.pressKeys("o")
	s.waitForTextRemoval("kind: ConfigMap")
	waitForEscapedText("the notes")
	for _, raw := range []string{"\x1b]52", "\x1b[5m", "\u009b", "\u202e"} {
		if bytes.Contains(s.Output(), []byte(raw)) {
			t.Errorf("%q reached the terminal", raw)
		}
	}
}

// assertInCodeBlock checks that injectionText is inside a fence or code span that its own backticks cannot terminate.
func assertInCodeBlock(t *testing.T, markdown string) {
	t.Helper()
	fence := ""
	for line := range strings.Lines(markdown) {
		backticks := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		switch {
		case fence == "" && len(backticks) >= 3:
			fence = backticks
		case fence != "" && len(backticks) >= len(fence):
			fence = ""
		case strings.Contains(line, "$(id)") && len(fence) < 4 && strings.Count(line, "````") < 2:
			t.Errorf("Markdown would interpret %q", line)
		}
	}
}

// The API server rejects these names and labels, but a snapshot file is not validated.
func TestSnapshot_QuotesUntrustedNames(t *testing.T) {
	t.Parallel()
	h := newHrtop(t)
	dump, err := os.ReadFile("../kube/snapshot/demo.json")
	requireNoError(t, err)
	name := strings.Trim(quoteJSON(t, "x; id "+injectionText), `"`)
	dump = bytes.ReplaceAll(dump, []byte("scheduler"), []byte(name))
	dump = bytes.ReplaceAll(dump, []byte(`"status":"superseded"`), []byte(`"status":`+quoteJSON(t, injectionText)))
	requireNoError(t, os.WriteFile(h.homeDirectory+"/dump.json", dump, 0o600))
	for _, format := range []string{"text", "json", "markdown"} {
		r := h.runExpectingExit(1, "check", "--from", "dump.json", "-o", format)
		r.assertContains(t, escapedInjectionPrefix)
		assertNoControlCharacters(t, format, r.stdout+r.stderr)
	}
	markdown := h.runExpectingExit(1, "check", "--from", "dump.json", "-o", "markdown")
	assertInCodeBlock(t, markdown.stdout)
	markdown.assertContains(t, "hrtop fix 'orders/x; id")
}

func TestScreen_AlignsWideCharacters(t *testing.T) {
	b := newTestBed(t)
	narrowApp := b.deployApp(b.newApp("narrow"))
	wideApp := b.deployApp(b.newApp("wide"))
	b.requireNoError(b.cluster.PatchPayload(b.ctx, wideApp.RecordRef(1), "chart: {metadata: {version: 二点零版}}"))
	b.requireNoError(
		b.cluster.PatchStatus(
			b.ctx,
			wideApp.Ref(),
			`status: {history: [{name: wide, namespace: `+b.namespace+`, version: 1, status: deployed, chartName: wide,
  chartVersion: 一点零版, digest: "sha256:0", configDigest: "sha256:0", firstDeployed: "2026-01-01T00:00:00Z", lastDeployed: "2026-01-01T00:00:00Z"}]}`,
		),
	)
	s := b.connectAsAdmin().openScreenWithSize(140, 30, "-n", b.namespace)
	s.waitForText(narrowApp.Key(), "records differ")
	s.pressKeys("g")
	s.waitForText("一点零版", "二点零版")

	cells := s.Cells()
	findTextColumn := func(lineMarker, text string) int {
		for _, row := range cells {
			if findColumn(row, lineMarker) >= 0 && findColumn(row, text) >= 0 {
				return findColumn(row, text)
			}
		}
		t.Fatalf("no line has %q and %q:\n%s", lineMarker, text, s.Screen())
		return 0
	}
	if first, second := findTextColumn(
		narrowApp.Key(),
		"HelmRepository",
	), findTextColumn(
		wideApp.Key(),
		"HelmRepository",
	); first != second {
		t.Errorf("the list's last column starts at %d and at %d:\n%s", first, second, s.Screen())
	}
	if title, row := findTextColumn(
		"Helm storage",
		"Helm storage",
	), findTextColumn(
		"二点零版",
		"≠",
	); row > title ||
		title-row > 4 {
		t.Errorf("the right pane starts at %d, and its row at %d:\n%s", title, row, s.Screen())
	}
}

// findColumn returns the column at which text starts, or -1.
func findColumn(row []term.Cell, text string) int {
	for start := range row {
		var rest strings.Builder
		for _, cell := range row[start:] {
			rest.WriteString(cell.Content)
		}
		if strings.HasPrefix(rest.String(), text) && row[start].Content != "" {
			return start
		}
	}
	return -1
}
