package secret

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"hrtop/model/record"
	"hrtop/model/secret/secrettest"
	"hrtop/model/values"
)

func TestMasker_HidesAllGeneratedCredentials(t *testing.T) {
	for seed := range uint64(20) {
		generatedValues := secrettest.New(seed)
		inline, err := yaml.YAMLToJSON([]byte(generatedValues.YAML))
		if err != nil || len(generatedValues.Credentials) < 100 {
			t.Fatalf("generated %d credentials, expected at least 100; error: %v",
				len(generatedValues.Credentials), err)
		}
		desired := values.Compose(inline, nil)
		masker := NewMaskerBuilder(nil, desired).Build()
		var leaves []string
		for _, leaf := range values.WalkLeaves(desired.Values) {
			leaves = append(leaves, values.FormatLeaf(leaf))
		}
		slices.Sort(leaves)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(leaves), reflect.Swapper(leaves))
		maskedJSON, _ := json.Marshal(masker.MaskValues(desired.Values))
		inlineYAML, _ := yaml.JSONToYAML(inline)
		configMap := "kind: ConfigMap\ndata:\n  config.yaml: |\n    " +
			strings.ReplaceAll(string(inlineYAML), "\n", "\n    ")
		for output, text := range map[string]string{
			"the values":            string(maskedJSON),
			"a ConfigMap":           masker.MaskDocument(record.SplitManifest(configMap, "")[0]),
			"a message":             masker.MaskText(strings.Join(leaves, " is invalid, ")),
			"a message with a dump": buildMasker("").MaskText("invalid value: " + string(inline)),
			"a message about other values": buildMasker("").
				MaskFailure(strings.Join(leaves, " is invalid, "), "sha256:other"),
			"a nil or zero masker": new(Masker).MaskConfig(generatedValues.YAML) +
				(*Masker)(nil).MaskText(generatedValues.YAML),
		} {
			for _, credential := range generatedValues.FindLeaks(text) {
				index := max(0, strings.Index(generatedValues.YAML, credential))
				t.Errorf("seed %d: %s contains credential %s, which follows %q",
					seed, output, credential, generatedValues.YAML[max(0, index-50):index])
			}
		}
	}
}

func TestMaskText_PublicKeyAppliesOnlyToItsValue(t *testing.T) {
	const token = "RkUsCkuCsK1PR7ZiPRReVm7BPLz0mDBK"
	for text, visible := range map[string]bool{
		"id: " + token:                             true,
		`image: "shop/api:` + token + `"`:          true,
		"image: shop/api was refused for " + token: false,
		"version: 2 # " + token:                    false,
	} {
		if actual := buildMasker("").MaskText(text); strings.Contains(actual, token) != visible {
			t.Errorf("masking %q returned %q", text, actual)
		}
	}
}

func TestMaskConfig_KeepsNonCredentials(t *testing.T) {
	masker := NewMaskerBuilder(nil, values.Compose(nil, []values.Source{{
		ValuesRef: secretRef,
		Data: "{user: postgres, notify: [upgrade, failed], port: 5432, password: redis, image: {tag: " +
			"1.4.2-alpine}}",
	}})).Build()
	for _, text := range []string{
		"Helm upgrade failed for release shop/postgres with chart redis@18.1.0: dial tcp 10.0.0.7:5432: connection " +
			"refused",
		"image: example.com/shop/api:1.4.2-alpine@" +
			"sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
		"stored artifact for revision 'main@sha1:5c58ebd2f1a94c7e8b3d60f5a1c2e4d7b9083f6a'",
		"tag: main-5c58ebd-1735689600", "version: 0.3.1+5c58ebd2f1a9", "uid: 7d3c1f2a-9b4e-4c8d-a1f0-3e5b7c9d2f46",
		"checksum/config: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
		"Pod shop/api-7d9f8b6c5d-x2k4q: ImagePullBackOff", "name: kube-prometheus-stack-admission-create",
		"secretName: api-tls", "existingSecret: db-login", "passwordKey: postgres-password",
		"key: node-role.kubernetes.io/control-plane",
		"automountServiceAccountToken: true", "bearer_token_file: /var/run/secrets/kubernetes.io/serviceaccount/token",
		"password: ${DB_PASSWORD}",
		"checksum/secret: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
		`run: PGPASSWORD="${PGPASSWORD:-$(cat x)}" psql`,
		"- name: ALLOW_EMPTY_PASSWORD\n  value: \"no\"",
		"keyPasswordSecretKey: key-password", "num_tokens: 512", "rfc3645Enabled: false",
		"url: ssh://git@example.com/shop/charts.git", "policy: ELBSecurityPolicy-TLS13-1-2-2021-06",
	} {
		if actual := masker.MaskConfig(text); actual != text {
			t.Errorf("masking %q returned %q", text, actual)
		}
	}
}
