package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

// isStepWrite matches the writes of plan steps, which excludes Events and dry runs.
func isStepWrite(r proxy.Request) bool {
	return proxy.IsWrite(r) && !proxy.MatchResource("events")(r) && !r.Query.Has("dryRun")
}

// connectThroughProxy returns hrtop configured with a dedicated HTTP proxy.
func (b *testBed) connectThroughProxy() (*hrtop, *proxy.HTTP) {
	b.t.Helper()
	p := b.startHTTPProxy()
	return b.connectWithAccess(cluster.Access{Server: p.URL()}), p
}

// blockResponse forwards a request, and then blocks its response at gate.
func blockResponse(gate *proxy.Gate) proxy.Hook {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		response := proxy.RecordResponse(r, upstream)
		gate.BlockRequest(w, r, response)
	}
}

func (b *testBed) waitForGate(gate *proxy.Gate) {
	b.t.Helper()
	select {
	case <-gate.Reached:
	case <-time.After(2 * time.Minute):
		b.t.Fatal("no request reached the gate")
	}
}

// logDuration logs the duration of wait. Only benchmarks assert on time.
func logDuration(t *testing.T, description string, wait func()) {
	t.Helper()
	start := time.Now()
	wait()
	t.Logf("measured: %s after %.1fs", description, time.Since(start).Seconds())
}

// waitForUnwrappedText is waitForText that ignores line wrapping and box borders.
func (s *screen) waitForUnwrappedText(texts ...string) {
	s.t.Helper()
	requireNoError(s.t, s.WaitUntil(strings.Join(texts, " and "), func(screen string) bool {
		return !slices.ContainsFunc(
			texts,
			func(text string) bool { return !strings.Contains(unwrapText(screen), text) },
		)
	}))
}

func unwrapText(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "│", " ")), " ")
}

func (s *screen) assertExitCode(expected int) {
	s.t.Helper()
	if code := s.waitForExit(); code != expected {
		s.t.Errorf("exit %d, expected %d:\n%s", code, expected, s.Screen())
	}
}

// encodePayload encodes JSON as Helm does for a record.
func encodePayload(t *testing.T, payload []byte) string {
	t.Helper()
	var compressed bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&compressed, gzip.BestCompression) // Helm uses this compression level.
	requireNoError(t, err)
	_, err = compressor.Write(payload)
	requireNoError(t, err)
	requireNoError(t, compressor.Close())
	return base64.StdEncoding.EncodeToString(compressed.Bytes())
}

// findLostRecords returns the names of the records in baseline that neither exist nor have an identical quarantined
// copy.
func (b *testBed) findLostRecords(baseline []cluster.Record) (lostNames []string) {
	b.t.Helper()
	present, err := b.cluster.List[cluster.Record](b.ctx, cluster.Secret, b.namespace, "")
	b.requireNoError(err)
	for _, record := range baseline {
		if !slices.ContainsFunc(present, func(secret cluster.Record) bool {
			return secret.UID == record.UID ||
				(secret.Annotations["hrtop/original-name"] == record.Name &&
					bytes.Equal(secret.Data.Release, record.Data.Release))
		}) {
			lostNames = append(lostNames, record.Name)
		}
	}
	return lostNames
}
