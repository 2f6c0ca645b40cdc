package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestCheck_ReportsInvalidRecordAndIsolatesIt(t *testing.T) {
	b := newTestBed(t)
	healthyApp := b.deployApp(b.newApp("healthy"))
	corruptedApp := b.deployApp(b.newApp("victim"))
	validJSON, err := b.listRecords(corruptedApp)[0].DecodeJSON()
	b.requireNoError(err)
	encoded := encodePayload(t, validJSON)
	formatPayloadPatch := func(text string) string { return fmt.Sprintf("stringData: {release: %q}", text) }
	formatLabelPatch := func(name, value string) string {
		return fmt.Sprintf("metadata: {labels: {%s: %q}}", name, value)
	}

	h := b.connectAsAdmin()
	s := h.openScreen(corruptedApp.Key(), "-n", b.namespace)
	s.waitForLine("›", corruptedApp.Key())
	for _, testCase := range []struct{ patch, code, cause string }{
		{formatPayloadPatch("!not base64!"), "record-corrupt", "not base64"},
		{formatPayloadPatch(encoded[:len(encoded)/8*4]), "record-corrupt", "gzip data is broken"},
		{formatPayloadPatch(encodePayload(t, validJSON[:len(validJSON)/2])), "record-corrupt", "not valid JSON"},
		{
			formatPayloadPatch(base64.StdEncoding.EncodeToString([]byte(`{"version": "one"}`))), "record-corrupt",
			"wrong type",
		},
		{
			formatPayloadPatch(encodePayload(t, []byte(`{"name": "victim"}`))), "record-corrupt",
			"missing its info field",
		},
		{
			formatPayloadPatch(encodePayload(t, []byte(`{"name": "victim", "info": {"status": "deployed"}}`))),
			"record-corrupt", "missing its chart.metadata field",
		},
		{"data: null", "record-corrupt", "is empty"},
		{
			formatPayloadPatch(encodePayload(t, bytes.Repeat([]byte(" "), 65<<20))), "record-corrupt",
			"inflates past 64 MiB",
		},
		{
			formatPayloadPatch(encoded) + "\n" + formatLabelPatch("version", "99999999999999999999999"),
			"record-mismatch", `version is "99999999999999999999999"`,
		},
		{formatLabelPatch("version", "1") + "\n", "", ""},
		{formatLabelPatch("name", "healthy"), "record-mismatch", `name is "healthy"`},
		{formatLabelPatch("name", "victim"), "", ""},
		{formatLabelPatch("status", "banana"), "record-mismatch", `says "banana"`},
	} {
		b.requireNoError(b.cluster.Patch(b.ctx, corruptedApp.RecordRef(1), testCase.patch))
		if testCase.code == "" {
			continue
		}
		s.waitForUnwrappedText(testCase.cause)
		r := h.runCheck("-n", b.namespace)
		release, _ := r.findRelease(corruptedApp)
		if release.getFirstFinding().Code != testCase.code ||
			!strings.Contains(release.getFirstFinding().Summary, testCase.cause) ||
			r.exitCode != 1 {
			t.Errorf("expected %s for %q, but %s", testCase.code, testCase.cause, r)
		}
		if otherRelease, found := r.findRelease(healthyApp); !found || len(otherRelease.Findings) > 0 {
			t.Errorf("%q affects another release: %s", testCase.cause, r)
		}
	}
	s.pressKeys("/")
	s.TypeText(healthyApp.Key())
	s.waitForLine("✔", healthyApp.Key(), "v1 deployed")
}

func TestScreen_BoundsMemoryForCompressionBomb(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("peak memory is read from /proc")
	}
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	const inflatedSize = 700 << 20
	// gzip concatenates members, so one repeated member produces the whole payload.
	member, err := base64.StdEncoding.DecodeString(encodePayload(t, make([]byte, 1<<20)))
	b.requireNoError(err)
	compressionBomb := base64.StdEncoding.EncodeToString(slices.Repeat(member, inflatedSize>>20))
	b.requireNoError(
		b.cluster.Patch(b.ctx, app.RecordRef(1), fmt.Sprintf("stringData: {release: %q}", compressionBomb)),
	)

	s := b.connectAsAdmin().openScreen("-n", b.namespace)
	logDuration(t, "finding", func() { s.waitForUnwrappedText("inflates past 64 MiB") })
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	b.requireNoError(err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var peakKiB int
	_, err = fmt.Sscan(line, &peakKiB)
	b.requireNoError(err)
	t.Logf("measured: peak memory %d MiB", peakKiB>>10)
	if peakKiB<<10 > inflatedSize/2 {
		t.Errorf("a payload that inflates to %d MiB cost %d MiB", inflatedSize>>20, peakKiB>>10)
	}
}
