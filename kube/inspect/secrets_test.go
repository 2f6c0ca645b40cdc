package inspect_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"hrtop/kube/inspect"
	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/secret"
	"hrtop/model/values"
)

// The masker's rules for formats and key names do not match these passwords.
const currentPassword, rotatedPassword = "Autumn-harbour-2026", "Spring-meadow-2025"

var errForbidden = errors.New("forbidden")

func assertMasked(t *testing.T, output string, visibleSubstrings ...string) {
	t.Helper()
	if strings.Contains(output, "harbour") || strings.Contains(output, "meadow") {
		t.Errorf("a password is in %q", output)
	}
	for _, expected := range visibleSubstrings {
		if !strings.Contains(output, expected) {
			t.Errorf("%q is missing from %q", expected, output)
		}
	}
}

func formatConfigMap(data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  mode: public-setting\n  " + data + "\n"
}

func maskManifest(masker *secret.Masker, manifest string) string {
	return masker.MaskDocument(record.SplitManifest(manifest, "shop")[0])
}

// putRecord stores a revision whose chart has one template, or only a subchart if template is empty.
func putRecord(t *testing.T, cluster *inspecttest.Cluster, revision int, template, manifest string) model.Record {
	t.Helper()
	storedRecord := cluster.PutRecord(revision, model.Deployed, "{}", release.Release{})
	source := &chart.Chart{Metadata: &chart.Metadata{}, Templates: []*chart.File{{Name: "a", Data: []byte(template)}}}
	if template == "" {
		source.Metadata.Dependencies = []*chart.Dependency{{Name: "common"}}
	}
	payload, err := json.Marshal(release.Release{
		Name: "app", Namespace: "shop", Chart: source, Manifest: manifest,
		Info: &release.Info{Status: release.StatusDeployed},
	})
	if err != nil {
		t.Fatal(err)
	}
	cluster.PutSecret(storedRecord.Secret, "release", base64.StdEncoding.EncodeToString(payload))
	return storedRecord
}

// addKustomization makes a Kustomization the parent of app. It substitutes from the Secret "variables".
func addKustomization(app *model.Release) *model.Kustomization {
	k := &model.Kustomization{Meta: model.Meta{Namespace: "shop", Name: "apps"}}
	k.Spec.PostBuild.SubstituteFrom = []model.SubstituteRef{{Kind: model.KindSecret, Name: "variables"}}
	app.ParentKustomizations = append(app.ParentKustomizations, &model.ParentKustomization{
		Key: k.Meta.Key(), Kustomization: k,
	})
	return k
}

func TestMask_CoversSubstitutedSecretAndItsPreviousValue(t *testing.T) {
	for _, format := range []string{"%s", "user app with %s today"} {
		for _, isReadable := range []bool{true, false} {
			cluster := inspecttest.New(t)
			cluster.PutSecret("variables", "GREETING", currentPassword+"\n")
			if !isReadable {
				cluster.FailReads("Secret", "variables", errForbidden)
			}
			previousValue := fmt.Sprintf(format, rotatedPassword)
			after := fmt.Sprintf(format, currentPassword)
			manifest := formatConfigMap("greeting: " + previousValue)
			old := cluster.PutRecord(1, model.Deployed, "msg: "+previousValue, release.Release{Manifest: manifest})
			app := cluster.PutRelease("spec: {values: {msg: "+after+", tag: main-5c58ebd}}", old)
			addKustomization(app)

			desired, masker := inspect.New(cluster).ReadValues(t.Context(), app, app.Records)
			assertMasked(t, fmt.Sprint(masker.MaskValues(desired.Values)), "main-5c58ebd")
			assertMasked(t, fmt.Sprint(masker.MaskValues(values.Tree{"msg": previousValue})))
			assertMasked(t, maskManifest(masker, manifest), "public-setting")
			assertMasked(t, masker.MaskText("no login as "+currentPassword), "no login as")
		}
	}
}

func TestMask_RedactsKustomizationErrorOlderThanItsSecret(t *testing.T) {
	writeTime := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		quoted     string
		failed     time.Time
		isReadable bool
		expected   string
	}{
		"current Secret":    {currentPassword, writeTime.Add(time.Second), true, "particular reason"},
		"rotated Secret":    {rotatedPassword, writeTime, true, secret.OmissionNotice},
		"unreadable Secret": {currentPassword, writeTime.Add(time.Second), false, secret.OmissionNotice},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := inspecttest.New(t, fmt.Sprintf(
				"{kind: Secret, metadata: {name: variables, creationTimestamp: %q}, data: {GREETING: %s}}",
				writeTime.Format(time.RFC3339), base64.StdEncoding.EncodeToString([]byte(currentPassword))))
			if !test.isReadable {
				cluster.FailReads("Secret", "variables", errForbidden)
			}
			app := cluster.PutRelease("spec: {}")
			k := addKustomization(app)
			message := "HelmRelease/shop/app dry-run failed:\n" + strconv.Quote(test.quoted) + ": particular reason."
			k.Status.Conditions = model.Conditions{{Status: "False", Message: message, Since: test.failed}}

			app.Masker = inspect.New(cluster).BuildMasker(t.Context(), app, nil)
			oneLine := strings.Join(strings.Fields(message), " ")
			assertMasked(t, app.Redact("It fails: "+oneLine), "It fails", test.expected)
			event := app.RedactKustomizationEvent(k.Meta.Key(), "ReconciliationFailed", message, test.failed)
			assertMasked(t, event, "HelmRelease/shop/app dry-run failed", test.expected)
			assertMasked(
				t, secret.NewKustomizationMasker([]*model.Kustomization{k}).MaskText(message), "dry-run failed",
			)
		})
	}
}

func TestCopyForSharing_MasksInlineValuesOfUnreadableKustomization(t *testing.T) {
	cluster := inspecttest.New(t)
	app := cluster.PutRelease("spec: {values: {msg: " + currentPassword + ", repository: a.io/b, hook: pre-upgrade}}")
	app.ParentKustomizations = []*model.ParentKustomization{{Visibility: model.Visibility{State: model.Unreadable}}}
	app.Masker = inspect.New(cluster).BuildMasker(t.Context(), app, nil)
	message := "pre-upgrade cannot pull a.io/b as " + currentPassword
	app.Findings = []model.Finding{{Summary: app.Redact(message)}}

	sharedCopy := app.CopyForSharing()
	assertMasked(t, sharedCopy.Redact(message), "pre-upgrade cannot pull a.io/b")
	assertMasked(t, sharedCopy.Findings[0].Summary, "pre-upgrade cannot pull a.io/b")
	if app.Findings[0].Summary != message {
		t.Errorf("the original finding is %q", app.Findings[0].Summary)
	}

	app.ParentKustomizations[0].Kustomization = &model.Kustomization{}
	app.Masker = inspect.New(cluster).BuildMasker(t.Context(), app, nil)
	if actual := app.CopyForSharing().Redact(message); actual != message {
		t.Errorf("with a visible Kustomization, got %q", actual)
	}
}

func TestMask_CoversLookedUpSecret(t *testing.T) {
	const literalLookup = `{{ $s := lookup "v1" "Secret" .Release.Namespace "login" }}`
	for name, test := range map[string]struct{ template, storedRecord string }{
		"literal name":     {literalLookup, currentPassword},
		"computed name":    {`{{ $s := lookup "v1" "Secret" .Release.Namespace .Values.name }}`, currentPassword},
		"subchart":         {"", currentPassword},
		"field of JSON":    {literalLookup, `{"db": {"phrase": "` + currentPassword + `"}}`},
		"JSON in subchart": {"", `{"db": {"phrase": "` + currentPassword + `"}}`},
		"rotated since":    {literalLookup + "\ngreeting: {{ $s.data.x | b64dec }}", "another-value"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := inspecttest.New(t)
			cluster.PutSecret("login", "x", test.storedRecord)
			cluster.PutSecret("unrelated", "host", "public-setting")
			before := formatConfigMap("greeting: " + rotatedPassword)
			after := formatConfigMap("greeting: " + currentPassword)
			app := cluster.PutRelease("spec: {}",
				putRecord(t, cluster, 2, test.template, after), putRecord(t, cluster, 1, test.template, before))

			masker := inspect.New(cluster).BuildMasker(t.Context(), app, app.Records)
			assertMasked(t, maskManifest(masker, before)+maskManifest(masker, after), "public-setting")
		})
	}
}

func TestMask_CoversLookupQuotedByFailedInstall(t *testing.T) {
	cluster := inspecttest.New(t)
	cluster.PutSecret("login", "x", currentPassword)
	app := cluster.PutRelease(
		`status: {conditions: [{type: Released, status: "False", message: "no login as ` + currentPassword + `"}]}`)
	app.Masker = inspect.New(cluster).BuildMasker(t.Context(), app, nil)
	assertMasked(t, app.RedactCondition(app.HelmRelease.GetCondition(model.Released)), "no login as")
}

func TestMask_CoversSecretsReferencedByPods(t *testing.T) {
	for _, podSpec := range []string{
		"{containers: [{env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: x}}}]}]}",
		"{initContainers: [{envFrom: [{secretRef: {name: login}}]}]}",
		"{volumes: [{name: a, secret: {secretName: login}}]}",
		"{volumes: [{name: a, projected: {sources: [{secret: {name: login}}]}}]}",
	} {
		cluster := inspecttest.New(t)
		inspector := inspect.New(cluster)
		manifest := "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec: " + podSpec
		app := cluster.PutRelease(
			"spec: {}", cluster.PutRecord(1, model.Deployed, "{}", release.Release{Manifest: manifest}),
		)
		message := "container main exited with 1: no login as " + currentPassword
		app.Live = &model.LiveState{Objects: []model.Object{{RootCause: message}}}

		cluster.FailReads("Secret", "login", errForbidden)
		app.Masker = inspector.BuildMasker(t.Context(), app, app.Records)
		assertMasked(t, app.CopyForSharing().Redact(message), "exited with 1", secret.OmissionNotice)

		cluster.PutSecret("login", "x", currentPassword)
		app.Masker = inspector.BuildMasker(t.Context(), app, nil)
		assertMasked(t, app.CopyForSharing().Redact(message), "no login as [hidden]")
	}
}
