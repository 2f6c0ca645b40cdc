package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

const (
	inlinePassword     = "inline-Zq81xKfw"
	referencedPassword = "referred-Lm47tRbe"
	renderedPassword   = "rendered-Vc29hYpd"
)

// passwordEchoChart renders the passwords under neutral keys and, if .Values.broken is set, into the controller's
// error.
var passwordEchoChart = map[string]string{"templates/leaks.yaml": `
{{- $rendered := "` + renderedPassword + `" }}
{{- if .Values.broken }}{{ fail (printf "no login as %s, %s or %s" .Values.password .Values.database.dsn $rendered) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: rendered}
data: {session: {{ b64enc $rendered }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: careless}
data:
  plain: {{ .Values.msg }} {{ .Values.password }} {{ .Values.database.dsn }} {{ $rendered }}
  encoded: {{ b64enc .Values.password }} {{ b64enc .Values.database.dsn }}
`, "templates/configmap.yaml": ""}

func TestMasking_RevealsPasswordsOnlyOnRequest(t *testing.T) {
	b := newTestBed(t)
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(
		`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: database}, stringData: {values.yaml: `+
			`"database: {dsn: %s}"}}`,
		b.namespace,
		referencedPassword,
	)))
	app := b.newApp("api")
	app.ChartFiles = passwordEchoChart
	app.Values.Password = inlinePassword
	app.Spec = "valuesFrom: [{kind: Secret, name: database}]"
	app = b.deployTwoRevisions(app)
	app.Values.FailRender = true
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	failedRelease := b.waitForRelease(
		app,
		func(o cluster.FluxObject) bool {
			return strings.Contains(o.GetCondition("Ready").Message, inlinePassword)
		},
	).GetCondition(
		"Ready",
	).Message

	passwords := []string{inlinePassword, referencedPassword, renderedPassword}
	assertMasked := func(location, text string) {
		t.Helper()
		for _, password := range passwords {
			// The suffix is also sensitive, and still matches if the password is wrapped at the hyphen.
			_, tail, _ := strings.Cut(password, "-")
			if strings.Contains(text, tail) ||
				strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(password))[:16]) {
				t.Errorf("%s is in %s:\n%s", password, location, text)
			}
		}
	}

	h := b.connectWithAudit()
	for command, substring := range map[string]string{
		"check " + app.Key():                        "no login as",
		"check -n " + b.namespace:                   "no login as",
		"check -o json " + app.Key():                "no login as",
		"check -o markdown " + app.Key():            "no login as",
		"history " + app.Key():                      "v2 deployed",
		"history -o json " + app.Key():              "no login as",
		"diff " + app.Key():                         "plain: bad",
		"snapshot --deep -n " + b.namespace:         "no login as",
		"fix --yes " + app.Key():                    "no login as",
		"reconcile --yes --timeout=1m " + app.Key(): "Not recovered",
	} {
		r := h.runCommand(strings.Fields(command)...)
		r.assertContains(t, substring)
		assertMasked(command, r.stdout+r.stderr)
	}

	serveControllerLog(h.proxy) <- formatControllerLogLine(app, failedRelease)
	s := h.openScreenWithSize(200, 120, "-n", b.namespace)
	s.waitForText("template error")
	for _, view := range []struct{ key, expectedText string }{
		{"tab", "no login as"}, {"enter", "Upgrade complete"}, {"d", "plain: bad"}, {"o", "It would fail"},
		{"v", "# Secret database"}, {"o", "defaults are unmarked"}, {"o", "broken: true # inline"},
		{"m", "encoded:"}, {"o", "Its password is"}, {"p", "3 of 3 healthy"}, {"e", "▲ UpgradeFailed"},
		{"l", "info  Helm upgrade failed"},
		{"t", "Applied by"}, {"y", "kind: HelmRelease"},
	} {
		before := s.Clipboard()
		s.pressKeys(view.key)
		s.waitForText(view.expectedText)
		s.waitForTextRemoval("(reading…)")
		s.pressKeys("c")
		requireNoError(t, s.WaitUntil("a copy", func(string) bool { return s.Clipboard() != before }))
		assertMasked("the view with "+view.expectedText, s.Screen())
		assertMasked("the copy with "+view.expectedText, s.Clipboard())
	}
	s.pressKeys("R")
	s.confirmPlan("Request a reconcile")
	s.pressKeys("a")
	s.waitForWrappedText("Action log", "Not recovered")
	s.pressKeys("esc")
	assertMasked("what the terminal received", string(s.Output()))

	s.pressKeys("m")
	s.waitForText("encoded:")
	s.pressKeys("*")
	s.waitForText(append(passwords, "SECRETS SHOWN")...)
	s.pressKeys("v")
	s.waitForText("# Secret database")
	assertMasked("the view after the revealed one", s.Screen())
	h.runExpectingExit(0, "diff", app.Key(), "--show-secrets").assertContains(t, passwords...)
	h.runExpectingExit(1, "check", app.Key(), "--show-secrets").assertContains(t, passwords...)
}
