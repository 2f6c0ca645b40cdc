package e2e

import (
	"strings"
	"testing"
)

func TestResume_PreviewsNestedReleaseWhoseValuesChange(t *testing.T) {
	t.Parallel()
	for name, dropsClaim := range map[string]bool{"claim dropped": true, "claim kept": false} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			nested := b.newApp("ledger")
			nested.SourceName = b.namespace + "-ledger"
			claimTemplate := formatClaim(releaseClaimName)
			if dropsClaim {
				claimTemplate = switchOnChange(claimTemplate, "")
			}
			nested.ChartFiles = buildChartFiles(claimTemplate)
			b.requireNoError(b.cluster.ApplySource(b.ctx, nested))
			app := b.newApp("api")
			app.ChartFiles = buildChartFiles(
				strings.Replace(b.renderManifest(nested), "stable", "{{ .Values.msg }}", 1),
			)
			app = b.stagePendingMessage(app)
			b.requireNoError(b.cluster.WaitUntilDeployed(b.ctx, nested))

			h := b.connectAsAdmin()
			claim := b.getUIDs(getClaimRef(nested))
			if dropsClaim {
				b.assertPreviewLosesData(h, claim, app.Key())
				b.assertActionGuarded(h, claim, "resume", app.Key())
				b.assertDeletedWithOverride(h, claim, "resume", app.Key())
				return
			}
			h.runPreview(0, app.Key())
			result := h.runExpectingExit(0, "resume", app.Key(), "--yes")
			b.assertLiveMessage(nested, "pending")
			b.assertObjectsPreserved(claim, result)
		})
	}
}
