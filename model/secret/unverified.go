package secret

import (
	"maps"
	"slices"
	"strings"

	"hrtop/model"
)

// normalizeQuotation trims whitespace and periods from message, as callers may do before quoting.
func normalizeQuotation(message string) string { return strings.Trim(message, whitespace+".") }

// outlineQuotations reduces each occurrence of a quotation in text to its outline.
func (m *Masker) outlineQuotations(text string, quotations []string) string {
	quotations = slices.DeleteFunc(quotations, func(quotation string) bool { return len(quotation) < prefixSize })
	if len(quotations) == 0 {
		return text
	}
	slices.Sort(quotations)
	matcher := newStringMatcher(quotations)
	return replaceSpans(text, matcher.findPlainMatches(text), func(quotation string) string {
		return m.reduceToOutline(m.maskMessage(quotation))
	})
}

func (m *Masker) listUnverifiedMessages() (messages []string) {
	for _, state := range m.substitutions {
		messages = append(messages, state.unverifiedMessages...)
	}
	return messages
}

// HideUnverified prepares the masked text for a snapshot or a ticket. It removes the substrings that could not be
// checked for secrets: inline values of unknown origin and, if a pod's Secret is unreadable, the masked podMessages.
func (m *Masker) HideUnverified(text string, podMessages []string) string {
	if !m.hasMode(modeMaskSecrets) {
		return text
	}
	if slices.Contains(slices.Collect(maps.Values(m.podSecrets)), true) {
		quotations := make([]string, len(podMessages))
		for i, message := range podMessages {
			quotations[i] = normalizeQuotation(message)
		}
		text = m.outlineQuotations(text, quotations)
	}
	unverified := slices.Sorted(maps.Keys(m.unverifiedValues))
	matcher := newStringMatcher(slices.DeleteFunc(unverified, func(value string) bool { return m.publicNames[value] }))
	return replaceSpans(text, matcher.findAll(text), func(string) string { return HiddenPlaceholder })
}

// MaskUserText masks user-written text, such as a suspend reason. Unlike Release.Redact, it returns no placeholder
// while release.Masker is nil.
func MaskUserText(release *model.Release, text string) string {
	if release.Masker != nil {
		return release.Masker.MaskText(text)
	}
	return (&Masker{mode: modeMaskSecrets}).MaskText(text)
}
