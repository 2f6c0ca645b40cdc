package secret

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/values"
)

// renderedText contains a revision's rendered text, split into non-Secret objects and Secret data.
type renderedText struct {
	public, secret []string
	// alreadySearched means that a previous masker has already searched these objects.
	alreadySearched bool
}

func anyContains(texts []string, value string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, value) })
}

// AddRecord adds the secrets in a stored revision's values and manifest.
func (b *MaskerBuilder) AddRecord(stored model.Record, payload *record.Payload) {
	documents := payload.ListDocuments()
	for _, hook := range payload.ListHooks() {
		documents = append(documents, hook.Document)
	}
	b.addRevision(
		documents, payload.Values(), renderedText{alreadySearched: b.masker.HasRecord(stored)}, !stored.IsManual(),
	)
	b.addLookupOutputs(payload.Lookups().Outputs, documents)
	b.masker.recordVersions[getRecordVersion(stored)] = true
}

// AddRendered adds the secrets of a rendered revision that is not stored.
func (b *MaskerBuilder) AddRendered(documents []record.Document, suppliedValues values.Tree) {
	b.addRevision(documents, suppliedValues, renderedText{}, true)
}

func (b *MaskerBuilder) addRevision(
	documents []record.Document,
	suppliedValues values.Tree,
	rendered renderedText,
	isWrittenByFlux bool,
) {
	b.revisions = append(b.revisions, revisionContent{suppliedValues, documents})
	for _, document := range documents {
		b.addDocument(document, &rendered)
	}
	for path, leaf := range values.WalkLeaves(suppliedValues) {
		if _, isBool := leaf.(bool); !isBool {
			b.classifySuppliedValue(valueAtPath{path, values.FormatLeaf(leaf)}, &rendered, isWrittenByFlux)
		}
	}
	b.addTreeValues(suppliedValues, b.masker.isFromSecret)
	b.masker.attemptDigests[record.ComputeDigest(suppliedValues)] = true
}

// classifySuppliedValue classifies v by its occurrences in rendered and by its possible origin.
func (b *MaskerBuilder) classifySuppliedValue(v valueAtPath, rendered *renderedText, isWrittenByFlux bool) {
	value := strings.Trim(v.value, whitespace)
	isCommon := isCommonValue(value)
	// A plain word inside a Secret's config file is usually a setting, unless it is the key's entire data.
	inSecret := value != "" && slices.ContainsFunc(rendered.secret, func(data string) bool {
		return strings.Trim(data, whitespace) == value || (!isCommon && strings.Contains(data, value))
	})
	// A record does not store the origin of its values, and the Secret may have been removed from valuesFrom.
	unknownOrigin := isWrittenByFlux && b.declaredValues != nil && !isCommon && !b.declaredValues.exactValues[v] &&
		!isPublicField(v.path.Key(), value)
	switch random := (inSecret || unknownOrigin) && !strings.ContainsAny(value, whitespace) && hasRandomPart(value); {
	case inSecret && (random || !anyContains(rendered.public, value)):
		b.masker.secretPaths[v.path] = true
	case unknownOrigin &&
		(random ||
			(!b.declaredValues.pathPatterns[v.path.StripIndexes()] &&
				!anyContains(rendered.public, getFirstLine(value)))):
		b.masker.staleValues[v] = true
	}
}

// getFirstLine returns the first line of value, which is the only one that a manifest does not indent.
func getFirstLine(value string) string {
	line, _, _ := strings.Cut(value, "\n")
	return line
}

func (b *MaskerBuilder) addDocument(document record.Document, rendered *renderedText) {
	b.masker.publicNames[document.Name] = true
	b.masker.publicNames[document.Namespace] = true
	b.masker.publicNames[document.Kind] = true
	if document.Kind == kindCRD {
		return
	}
	var root yaml.Node
	if !mayBeSecret(document) || yaml.Unmarshal([]byte(document.Text), &root) != nil {
		if !rendered.alreadySearched {
			// Outside Secrets, a key such as secret often contains a name.
			b.addPatternMatches(document.Text, likely)
		}
		rendered.public = append(rendered.public, document.Text)
		return
	}
	for key, node := range iterateSecretData(&root) {
		value, level := key.decodeValue(node), likely
		if classifyKey(key.name) == strong {
			level = certain
		}
		b.addValue(value, level)
		rendered.secret = append(rendered.secret, value)
	}
}
