package flux_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"hrtop/model/flux"
)

// computeUpstreamDigest hashes post-renderers with Flux's API types.
func computeUpstreamDigest(t *testing.T, declared string) string {
	var renderers []helmv2.PostRenderer
	hash := sha256.New()
	if err := json.Unmarshal([]byte(declared), &renderers); err != nil {
		t.Fatal(err)
	}
	if err := json.NewEncoder(hash).Encode(renderers); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func TestPredict_MatchesFluxRemediationAPI(t *testing.T) {
	for _, spec := range []string{
		`{}`, `{"retries": 2}`, `{"retries": -1}`, `{"remediateLastFailure": true}`,
		`{"retries": 1, "remediateLastFailure": false}`,
	} {
		for failures := 1; failures <= 3; failures++ {
			s := newHealthyFixture()
			var upstream helmv2.UpgradeRemediation
			if json.Unmarshal([]byte(spec), &upstream) != nil ||
				json.Unmarshal([]byte(spec), &s.HelmRelease.Spec.Upgrade.Remediation) != nil {
				t.Fatalf("cannot decode remediation spec %s", spec)
			}
			failed := &helmv2.HelmRelease{Status: helmv2.HelmReleaseStatus{UpgradeFailures: int64(failures)}}
			expected := !upstream.RetriesExhausted(failed) || upstream.MustRemediateLastFailure()
			prediction := predictFixture(
				newFailedUpgrade(failures, s.HelmRelease.Spec.Upgrade.Remediation), flux.Request{},
			)
			if actual := prediction.FirstOps.Has(flux.Rollback); actual != expected {
				t.Errorf("spec %s after %d failures: rollback = %t, expected %t", spec, failures, actual, expected)
			}
		}
	}
}
