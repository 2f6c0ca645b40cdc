package record

import (
	"strconv"
	"testing"

	"hrtop/model"
)

func TestMigrateAPIs_ChangesOnlyListedKinds(t *testing.T) {
	const (
		config = "---\n# Source: web/templates/config.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\n" +
			"data:\n  note: |\n    apiVersion: policy/v1beta1\n"
		policy = "---\napiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata:\n  name: app\n"
	)
	formatDisruptionBudget := func(version string) string {
		return "---\nkind: PodDisruptionBudget\nmetadata:\n  name: app\n  ownerReferences:\n  - apiVersion: " +
			"policy/v1beta1\napiVersion: " + version + "\n"
	}
	payload := func(manifest string) string {
		return `{"name":"app","manifest":` + strconv.Quote(manifest) +
			`,"apply_method":"ssa","config":{"manifest":"kept","big":12345678901234567890}}`
	}
	removal := model.APIMigration{Kind: "PodSecurityPolicy", From: "policy/v1beta1"}
	migration := model.APIMigration{Kind: "PodDisruptionBudget", From: "policy/v1beta1", To: "policy/v1"}
	before := policy + config + formatDisruptionBudget("policy/v1beta1")
	for _, c := range []struct {
		migrations []model.APIMigration
		expected   string
	}{
		{nil, before},
		{[]model.APIMigration{removal}, config + formatDisruptionBudget("policy/v1beta1")},
		{[]model.APIMigration{migration}, policy + config + formatDisruptionBudget("policy/v1")},
		{[]model.APIMigration{removal, migration}, config + formatDisruptionBudget("policy/v1")},
	} {
		data, err := MigrateAPIs(mustCompress(t, payload(before)), c.migrations)
		if err != nil {
			t.Fatal(err)
		}
		if actual, err := decompressPayload(data); err != nil || string(actual) != payload(c.expected) {
			t.Errorf("moves %v: payload = %s, error = %v\nexpected %s", c.migrations, actual, err, payload(c.expected))
		}
	}
}

func TestMigrateAPIs_RejectsPayloadWithoutManifest(t *testing.T) {
	for _, data := range [][]byte{mustCompress(t, minimalPayload), []byte("not base64!")} {
		if _, err := MigrateAPIs(data, nil); err == nil {
			t.Errorf("MoveAPIs(%s) returned no error", data)
		}
	}
}
