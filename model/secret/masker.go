// Package secret masks a release's secrets in values, manifests and messages. It detects a credential by its origin,
// its destination, its key or its format.
package secret

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/values"
)

// Masker masks one release's secrets. It is immutable, so any goroutine may use it. A nil or zero Masker masks
// everything; only NewPassthroughMasker masks nothing.
type Masker struct {
	mode mode
	// knownSecrets matches the strings that are masked at every occurrence.
	knownSecrets stringMatcher
	// secretPaths marks the paths whose values came from a Secret or were rendered into one. staleValues marks the
	// individual values that may have come from a Secret.
	secretPaths map[values.Path]bool
	staleValues map[valueAtPath]bool
	// trusted is nil unless a Secret can supply values at any path.
	trusted *trustedValues

	// publicNames contains names that are never masked, such as those of the release's objects.
	publicNames map[string]bool
	// attemptDigests contains the digests of the added values. recordVersions contains the versions of the added
	// records.
	attemptDigests, recordVersions map[string]bool
	// hasSecrets means that the values contain a credential or come from a Secret.
	hasSecrets bool

	// secretLines locate the data of substituted and looked-up Secrets.
	secretLines   map[fieldLocation][]secretLine
	substitutions map[model.Key]substitutionState
	// podSecrets contains the Secrets that pods reference. The value is true if the Secret is unreadable.
	podSecrets map[model.Key]bool
	// searchedFailure is the last message that was searched for the data of a namespace's Secrets.
	searchedFailure string
	// hasUnreadableSecretLookup means that the chart looks up an unreadable Secret, which any of Helm's errors can quote.
	hasUnreadableSecretLookup bool
	// unverifiedValues are inline values into which an unknown Secret may have been substituted.
	unverifiedValues map[string]bool
}

var _ model.Masker = (*Masker)(nil)

type mode int

const (
	modeMaskAll mode = iota
	modeMaskSecrets
	modePassthrough
)

// NewPassthroughMasker returns a Masker that masks nothing, for a user who has requested to see secrets.
func NewPassthroughMasker() *Masker { return &Masker{mode: modePassthrough} }

func (m *Masker) hasMode(mode mode) bool {
	return (m == nil && mode == modeMaskAll) || (m != nil && m.mode == mode)
}

// HiddenPlaceholder replaces a secret in a message.
const HiddenPlaceholder = "[hidden]"

// findSecretsByPattern finds secrets by pattern alone, without the release's data. It scans key/value lines only if
// isFile is true.
func findSecretsByPattern(text string, isFile bool) []span {
	spans := append(findInlineSecrets(text), findSecretsByFormat(text)...)
	if isFile {
		spans = append(spans, findFieldSecrets(text)...)
	}
	return spans
}

// findSecrets returns the spans of known and of recognizable secrets, also where color codes interrupt them.
func (m *Masker) findSecrets(text string, isFile bool) []span {
	plain, offsets := stripColorCodes(text)
	spans := append(m.knownSecrets.findAll(plain), findSecretsByPattern(plain, isFile)...)
	if offsets == nil {
		return spans
	}
	for i, found := range spans {
		spans[i] = span{offsets[found.start], offsets[found.end-1] + 1}
	}
	// A secret can itself match colorCodePattern.
	return append(spans, m.knownSecrets.findAll(text)...)
}

// MaskText masks the secrets in a message from a source, an object or a stored revision, and elides object dumps.
func (m *Masker) MaskText(text string) string {
	switch {
	case m.hasMode(modePassthrough) || text == "":
		return text
	case m.hasMode(modeMaskAll):
		return model.PendingPlaceholder
	}
	return m.maskMessage(m.outlineQuotations(text, m.listUnverifiedMessages()))
}

func (m *Masker) maskMessage(text string) string {
	text = elideObjectDumps(text)
	return replaceSpans(text, m.findSecrets(text, false), func(string) string { return HiddenPlaceholder })
}

// MaskConfig replaces each secret in text, a YAML or similar file, with its tag, so that a changed secret appears in a
// diff.
func (m *Masker) MaskConfig(text string) string {
	switch {
	case m.hasMode(modePassthrough) || text == "":
		return text
	case m.hasMode(modeMaskAll):
		return ComputeTag(text)
	}
	return replaceSpans(text, m.findSecrets(text, true), ComputeTag)
}

// MaskAll replaces all of text with a tag.
func (m *Masker) MaskAll(text string) string {
	if m.hasMode(modePassthrough) {
		return text
	}
	return ComputeTag(text)
}

// tagKey is random per process, so that a tag cannot be brute-forced offline.
var tagKey = []byte(rand.Text())

// ComputeTag returns the HMAC placeholder for secret. Equal secrets have equal tags within one process.
func ComputeTag(secret string) string {
	mac := hmac.New(sha256.New, tagKey)
	mac.Write([]byte(secret))
	return fmt.Sprintf("(hidden:%x)", mac.Sum(nil)[:3])
}

// span is a range of bytes in a text.
type span struct{ start, end int }

func (s span) size() int { return s.end - s.start }

// replaceSpans replaces each span of text with the result of placeholder. Overlapping spans are merged.
func replaceSpans(text string, spans []span, placeholder func(string) string) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	copied := 0
	for i := 0; i < len(spans); {
		merged := spans[i]
		for i++; i < len(spans) && spans[i].start < merged.end; i++ {
			merged.end = max(merged.end, spans[i].end)
		}
		out.WriteString(text[copied:merged.start])
		out.WriteString(placeholder(text[merged.start:merged.end]))
		copied = merged.end
	}
	out.WriteString(text[copied:])
	return out.String()
}
