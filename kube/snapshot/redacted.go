package snapshot

import (
	"bytes"
	"encoding/json/v2"
	"slices"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/record"
)

// recordSecret holds the payload of a Helm storage Secret.
type recordSecret struct {
	Data struct {
		Release []byte `json:"release"`
	} `json:"data"`
}

// markRedactedRecords marks records whose payload was removed or replaced in the file, which would otherwise be
// reported as corrupt. An invalid payload is corrupt only if it is unique, is not a placeholder, and another payload is
// valid.
func (d *kubectlDump) markRedactedRecords() {
	invalidByPayload := map[string][]*entry{}
	hasValidPayload := false
	for _, e := range d.entries {
		if e.Record == nil {
			continue
		}
		var secret recordSecret
		if json.Unmarshal(e.header.Raw, &secret, kube.LenientJSON) != nil {
			secret = recordSecret{}
		}
		if payload := secret.Data.Release; record.HasPayloadPrefix(payload) {
			hasValidPayload = true
		} else {
			invalidByPayload[string(payload)] = append(invalidByPayload[string(payload)], e)
		}
	}
	for payload, entries := range invalidByPayload {
		if hasValidPayload && len(entries) == 1 && !isPlaceholder([]byte(payload)) {
			continue
		}
		for _, e := range entries {
			delete(d.store, e.Ref())
			e.Record.Summary = &model.Summary{FetchError: kube.ErrNotIncluded.Error()}
		}
	}
}

// isPlaceholder reports whether payload is empty, or is the base64 decoding of a word such as REDACTED. Helm stores
// only ASCII.
func isPlaceholder(payload []byte) bool {
	isNonASCII := func(b byte) bool { return b > '~' }
	return len(payload) == 0 || slices.ContainsFunc(payload, isNonASCII) ||
		bytes.Contains(bytes.ToLower(payload), []byte("redacted"))
}
