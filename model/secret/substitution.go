package secret

import (
	"slices"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/model/values"
)

// substitutionState determines which of a Kustomization's errors can be masked.
type substitutionState struct {
	// unreadable is true if a substituteFrom Secret could not be read. writeTime is the last write to any
	// substituteFrom Secret.
	unreadable bool
	writeTime  time.Time
	// unverifiedMessages are the current errors that may quote data other than the Secrets' observed data.
	unverifiedMessages []string
}

func (s substitutionState) coversErrorAt(timestamp time.Time) bool {
	return !s.unreadable && (s.writeTime.IsZero() || timestamp.After(s.writeTime))
}

// ListQuotingConditions returns the conditions of k whose messages can quote a substituted variable.
func ListQuotingConditions(k *model.Kustomization) []model.Condition {
	conditions := append(slices.Clone(k.Status.Conditions), k.RetriedFailure)
	return slices.DeleteFunc(conditions, func(condition model.Condition) bool {
		return !condition.IsFalse() || condition.Message == "" || !mayQuoteVariables(condition.Reason)
	})
}

// mayQuoteVariables is false for the reasons whose messages name only objects and revisions.
func mayQuoteVariables(reason string) bool {
	reasons := []string{"DependencyNotReady", "ArtifactFailed", "HealthCheckFailed", "HealthCheckCanceled"}
	return !slices.Contains(reasons, reason)
}

// AddKustomization adds the Secrets of k's postBuild.substituteFrom.
func (b *MaskerBuilder) AddKustomization(k *model.Kustomization, secrets []ExternalSecret) {
	var state substitutionState
	b.masker.publicNames[k.Meta.Name], b.masker.publicNames[k.Meta.Namespace] = true, true
	for _, secret := range secrets {
		state.unreadable = state.unreadable || secret.Unreadable
		state.writeTime = model.MaxTime(state.writeTime, secret.WriteTime)
		b.masker.publicNames[secret.Name] = true
		for name, data := range secret.Data {
			b.addVariable(name, string(data))
		}
	}
	for _, condition := range ListQuotingConditions(k) {
		if !state.coversErrorAt(condition.Since) {
			state.unverifiedMessages = append(state.unverifiedMessages, normalizeQuotation(condition.Message))
		}
	}
	b.masker.substitutions[k.Meta.Key()] = state
}

func (b *MaskerBuilder) addVariable(name, data string) {
	value := strings.ReplaceAll(data, "\n", "") // kustomize-controller removes newlines.
	level := getDataSecrecy(name, value)
	// The result of the substitution is parsed as YAML, which removes quotes.
	parsed := value
	if fields := listScalars(value); len(fields) == 1 && fields[0].path == "" {
		parsed = fields[0].value
	}
	b.trackRotation(func(b *MaskerBuilder) {
		b.addValue(value, level)
		b.addValue(parsed, level)
		if level != public {
			b.addEmbeddedFields(value)
		}
	})
	if level == public || isPlaceholder(parsed) || (level == likely && isSetting(parsed)) {
		return
	}
	for path, leaf := range values.WalkLeaves(b.inlineValues) {
		if values.FormatLeaf(leaf) == parsed {
			b.masker.secretPaths[path], b.masker.hasSecrets = true, true
		}
	}
}

// HideInlineValues masks every inline value that is not a known public setting, for a HelmRelease that substitutes from
// an unreadable Secret.
func (b *MaskerBuilder) HideInlineValues() {
	b.masker.hasSecrets = true
	for path, value := range b.listUnclassifiedValues() {
		b.masker.secretPaths[path] = true
		b.addValue(value, likely)
		for word := range strings.FieldsSeq(value) {
			b.addValue(word, likely)
		}
	}
}

// SetParentVisible records whether the HelmRelease's parent Kustomization is readable. If not, any inline value may
// come from a substituted Secret. Only HideUnverified masks such values.
func (b *MaskerBuilder) SetParentVisible(isVisible bool) {
	if isVisible {
		clear(b.masker.unverifiedValues) // The Kustomization was still loading when the previous masker was built.
		return
	}
	unverified := &MaskerBuilder{strings: b.masker.unverifiedValues}
	for _, value := range b.listUnclassifiedValues() {
		unverified.addEncodings(value, likely)
		for word := range strings.FieldsSeq(value) {
			unverified.addEncodings(word, likely)
		}
	}
}

// imageWords end the keys that name a container image.
var imageWords = newWordSet("repository registry")

// listUnclassifiedValues returns the inline values that neither their key nor their format identifies as public.
func (b *MaskerBuilder) listUnclassifiedValues() map[values.Path]string {
	unclassifiedValues := map[values.Path]string{}
	for path, leaf := range values.WalkLeaves(b.inlineValues) {
		key, value := path.Key(), values.FormatLeaf(leaf)
		_, word := cutLastWord(key)
		hasPublicKey := isPublicField(key, value) || classifyKey(key) == reference || imageWords[word]
		// A password can consist of allowlisted words, as in secret-2, but rarely without a digit.
		isKeyword := b.masker.isPublicToken(value) && !strings.ContainsAny(value, "0123456789")
		if !hasPublicKey && !isCommonValue(value) && !isKeyword {
			unclassifiedValues[path] = value
		}
	}
	return unclassifiedValues
}

// MaskKustomizationEvent masks the message of a Kustomization's warning Event that was first reported at timestamp.
func (m *Masker) MaskKustomizationEvent(kustomization model.Key, reason, message string, timestamp time.Time) string {
	if !m.hasMode(modeMaskSecrets) || !mayQuoteVariables(reason) {
		return m.MaskText(message)
	}
	if state, found := m.substitutions[kustomization]; found && state.coversErrorAt(timestamp) {
		return m.maskMessage(message)
	}
	return m.reduceToOutline(m.maskMessage(message))
}

// NewKustomizationMasker returns a masker for the errors of Kustomizations whose Secrets have not been read.
func NewKustomizationMasker(kustomizations []*model.Kustomization) *Masker {
	builder := NewMaskerBuilder(nil, nil)
	for _, k := range kustomizations {
		var secrets []ExternalSecret
		for _, ref := range k.Spec.PostBuild.ListSecrets() {
			secrets = append(secrets, ExternalSecret{Name: ref.Name, Unreadable: true})
		}
		builder.AddKustomization(k, secrets)
	}
	return builder.Build()
}
