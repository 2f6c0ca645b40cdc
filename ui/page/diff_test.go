package page

import (
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/release"

	"hrtop/kube/inspect"
	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
)

func TestFormatClusterDiff_MasksSecretOfOtherCluster(t *testing.T) {
	newTarget := func(password, tag, spec string) inspect.Target {
		cluster := inspecttest.New(t)
		cluster.PutSecret("login", "values.yaml", "greeting: "+password)
		manifest := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  a: " + password + "\n  b: " + tag
		suppliedValues := "{greeting: " + password + ", tag: " + tag + "}"
		storedRecord := cluster.PutRecord(1, model.Deployed, suppliedValues, release.Release{Manifest: manifest})
		return inspect.Target{Inspector: inspect.New(cluster), Release: cluster.PutRelease(spec, storedRecord)}
	}
	const secretSpec = "spec: {values: {tag: t1}, valuesFrom: [{kind: Secret, name: login}]}"
	fromSecret := newTarget("Autumn-harbour-2026", "t1", secretSpec)
	for _, password := range []string{"Autumn-harbour-2026", "Spring-harbour-2027"} {
		inline := newTarget(password, "t2", "spec: {values: {tag: t2, greeting: "+password+"}}")
		for _, sides := range [][2]inspect.Target{{inline, fromSecret}, {fromSecret, inline}} {
			pair, err := inspect.ReadDeployedPair(t.Context(), sides[0], sides[1], false)
			if err != nil {
				t.Fatal(err)
			}
			page, err := FormatClusterDiff(pair, 0)
			if err != nil {
				t.Fatal(err)
			}
			output := joinLines(page.Lines)
			assertContains(t, output, "tag: t1", "tag: t2", "greeting: (hidden:", "a: (hidden:")
			if strings.Contains(output, "harbour") {
				t.Errorf("output contains a password:\n%s", output)
			}
		}
	}
}
