package page

import "testing"

func TestCollapseHelmLog_MergesOnlyRepeatedLines(t *testing.T) {
	const message = `a: failed
b: failed
2027-01-05T19:28:31.58Z: Patched resource: {...}
2027-01-05T19:28:31.61Z: Patched resource: {...}
2027-01-05T19:28:32Z: Patched resource: {...}
2027-01-05T19:29:11.9Z: warning: upgrade failed`
	const expected = `a: failed
b: failed
2027-01-05T19:28:31.58Z: Patched resource: {...} ×3
2027-01-05T19:29:11.9Z: warning: upgrade failed`
	if actual := collapseHelmLog(message); actual != expected {
		t.Errorf("unexpected output:\n%s", actual)
	}
}
