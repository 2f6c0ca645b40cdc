package page

import (
	"strings"
	"testing"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/secret"
)

func TestPodLog_MasksOrWithholdsSecretsOfPod(t *testing.T) {
	const password = "Autumn-harbour-2026"
	input := Input{Release: &model.Release{Masker: secret.NewMaskerBuilder(nil, nil).Build()}, Width: 200}
	log := LogState{Run: &inspect.ContainerRun{}}
	log.Buffer.AddLine("hello " + password)
	for _, step := range []struct {
		externalSecret secret.ExternalSecret
		expected       string
	}{
		{secret.ExternalSecret{Name: "login", Unreadable: true}, "it can quote Secret login, which cannot be read"},
		{secret.ExternalSecret{Name: "login", Data: map[string][]byte{"greeting": []byte(password)}}, "hello (hidden:"},
	} {
		log.AddSecrets([]secret.ExternalSecret{step.externalSecret})
		output := joinLines(FormatPodLog(input, &log, false).Lines)
		if !strings.Contains(output, step.expected) || strings.Contains(output, password) {
			t.Errorf("output is %q, expected %q", output, step.expected)
		}
		assertContains(t, joinLines(FormatPodLog(input, &log, true).Lines), password)
	}
}
