package secret

import (
	"maps"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/values"
)

// MaskerBuilder collects a release's secrets and builds its Masker.
type MaskerBuilder struct {
	masker  Masker
	strings map[string]bool
	// declaredValues contains the current inline and ConfigMap values. It is nil if there is no HelmRelease.
	declaredValues *trustedValues
	// inlineValues is the HelmRelease's spec.values.
	inlineValues values.Tree
	// rotatableSecrets is the subset of strings whose pre-rotation values are searched for in revisions.
	rotatableSecrets map[string]bool
	revisions        []revisionContent
}

// NewMaskerBuilder starts with the secrets of previous and the values in desired; either can be nil. names are public
// and never masked, because a masked name would reveal the secret that equals it.
func NewMaskerBuilder(previous *Masker, desired *values.Desired, names ...string) *MaskerBuilder {
	b := &MaskerBuilder{strings: map[string]bool{}, rotatableSecrets: map[string]bool{}, masker: Masker{
		mode: modeMaskSecrets, secretPaths: map[values.Path]bool{}, staleValues: map[valueAtPath]bool{},
		publicNames: map[string]bool{}, attemptDigests: map[string]bool{}, recordVersions: map[string]bool{},
		secretLines: map[fieldLocation][]secretLine{}, substitutions: map[model.Key]substitutionState{},
		podSecrets: map[model.Key]bool{}, unverifiedValues: map[string]bool{},
	}}
	if m := &b.masker; previous.hasMode(modeMaskSecrets) {
		b.IncludeSecrets(previous)
		maps.Copy(m.publicNames, previous.publicNames)
		maps.Copy(m.attemptDigests, previous.attemptDigests)
		maps.Copy(m.recordVersions, previous.recordVersions)
		maps.Copy(m.substitutions, previous.substitutions)
		maps.Copy(m.podSecrets, previous.podSecrets)
		maps.Copy(m.unverifiedValues, previous.unverifiedValues)
		m.hasSecrets, m.hasUnreadableSecretLookup = previous.hasSecrets, previous.hasUnreadableSecretLookup
		m.searchedFailure = previous.searchedFailure
	}
	for _, name := range names {
		b.masker.publicNames[name] = true
	}
	if desired != nil {
		b.addLayers(desired.Layers)
		b.revisions = append(b.revisions, revisionContent{suppliedValues: desired.Values})
		if len(desired.SourceErrors) == 0 {
			b.masker.attemptDigests[record.ComputeDigest(desired.Values)] = true
		}
	}
	return b
}

// IncludeSecrets adds the secrets of other, and their locations.
func (b *MaskerBuilder) IncludeSecrets(other *Masker) {
	if !other.hasMode(modeMaskSecrets) {
		return
	}
	maps.Copy(b.masker.secretPaths, other.secretPaths)
	maps.Copy(b.masker.staleValues, other.staleValues)
	maps.Copy(b.masker.secretLines, other.secretLines)
	for _, known := range other.knownSecrets.sortedStrings {
		b.strings[known] = true
	}
}

// Build finishes the collection and returns the result. The builder must not be used afterwards.
func (b *MaskerBuilder) Build() *Masker {
	b.addRotatedValues()
	masker := b.masker
	maps.DeleteFunc(b.strings, func(known string, _ bool) bool { return masker.publicNames[known] })
	masker.knownSecrets = newStringMatcher(slices.Sorted(maps.Keys(b.strings)))
	return &masker
}

// AddText adds the secrets that are recognizable in text, such as a source URL or a post-renderer's patch.
func (b *MaskerBuilder) AddText(text string) { b.addPatternMatches(text, certain) }

// AddTree adds the secrets in a tree that is not Helm values, such as the post-renderers.
func (b *MaskerBuilder) AddTree(tree values.Tree) { b.addTreeValues(tree, nil) }

// MarkAlreadyMasked disables outlining for a snapshot, which has no values and whose messages are already masked.
func (b *MaskerBuilder) MarkAlreadyMasked() { b.masker.attemptDigests[anyAttempt] = true }

// HasRecord reports whether this version of the record was added.
func (m *Masker) HasRecord(stored model.Record) bool {
	return m.hasMode(modeMaskSecrets) && m.recordVersions[getRecordVersion(stored)]
}

func getRecordVersion(stored model.Record) string {
	return stored.Secret + " " + stored.UID + " " + stored.ResourceVersion
}

func (b *MaskerBuilder) addLayers(layers []values.Layer) {
	b.declaredValues = &trustedValues{pathPatterns: map[values.Path]bool{}, exactValues: map[valueAtPath]bool{}}
	for _, layer := range layers {
		source := layer.Source
		if source == nil {
			b.inlineValues = layer.Values
		}
		if source == nil || !source.IsSecret() {
			b.addTreeValues(layer.Values, nil)
			for path, leaf := range values.WalkLeaves(layer.Values) {
				b.declaredValues.pathPatterns[path.StripIndexes()] = true
				b.declaredValues.exactValues[valueAtPath{path, values.FormatLeaf(leaf)}] = true
			}
			continue
		}
		b.masker.hasSecrets = true
		for path := range values.WalkLeaves(layer.Values) {
			b.masker.secretPaths[path] = true
		}
		b.addTreeValues(layer.Values, func(values.Path, string) bool { return true })
		if target, ok := source.ParseTargetPath(); ok {
			b.masker.secretPaths[target] = true
			b.addValue(source.Data, likely)
			// Helm splits the value at commas, and a parse error can contain any fragment.
			for fragment := range strings.SplitSeq(source.Data, ",") {
				b.addValue(fragment, likely)
			}
			continue
		}
		b.masker.trusted = b.declaredValues
		if source.Absent && source.Optional {
			continue
		}
		b.declaredValues.hasActiveSecret = true
		b.declaredValues.hasUnreadableSecret = b.declaredValues.hasUnreadableSecret || !source.HasData() ||
			layer.Invalid
		if layer.Invalid {
			b.addValue(source.Data, likely)
		}
	}
}

func (b *MaskerBuilder) addTreeValues(tree values.Tree, fromSecret func(values.Path, string) bool) {
	treeRewriter{
		fromSecret: fromSecret,
		mapKey:     func(key string) string { return key },
		mapLeaf: func(key string, leaf any, level secrecy) any {
			value := values.FormatLeaf(leaf)
			if level == likely && isPublicField(key, value) {
				level = public // A value such as an image tag stays public even if it comes from a Secret.
			}
			previousCount := len(b.strings)
			b.addValue(value, level)
			for _, document := range splitEmbeddedObjects(value) {
				b.addDocument(document, &renderedText{})
			}
			b.masker.hasSecrets = b.masker.hasSecrets || level != public || len(b.strings) > previousCount
			return nil
		},
	}.rewriteTree("", tree, neutral)
}
