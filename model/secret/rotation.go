package secret

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/values"
)

// A Secret contains only its current data. Data from before a rotation is found by location: if one revision has the
// current data in a field, that field's value in another revision is treated as a secret.

// fieldLocation identifies a field of an object, or of the values if object is zero.
type fieldLocation struct {
	object model.Ref
	path   string
}

// secretLine is a line of a field that contains a Secret's current data.
type secretLine struct {
	// prefix and suffix surround the data.
	prefix, suffix string
	// secrets are the occurrences of the Secret's data in the line.
	secrets []string
	// fieldLines are all the lines of the field. None of them is an earlier version of this line.
	fieldLines []string
}

// revisionContent is one revision's values and objects.
type revisionContent struct {
	suppliedValues values.Tree
	documents      []record.Document
}

func (r revisionContent) listDocuments() []record.Document {
	encoded, _ := json.Marshal(r.suppliedValues) // The values were decoded from JSON or YAML.
	return append(slices.Clip(r.documents), record.Document{Text: string(encoded)})
}

// trackRotation runs collect, and adds the collected strings to rotatableSecrets.
func (b *MaskerBuilder) trackRotation(collect func(*MaskerBuilder)) {
	trackingBuilder := NewMaskerBuilder(nil, nil)
	collect(trackingBuilder)
	maps.Copy(b.strings, trackingBuilder.strings)
	maps.Copy(b.rotatableSecrets, trackingBuilder.strings)
}

func (b *MaskerBuilder) addRotatedValues() {
	maps.DeleteFunc(b.rotatableSecrets, func(value string, _ bool) bool { return b.masker.publicNames[value] })
	if len(b.rotatableSecrets) == 0 && len(b.masker.secretLines) == 0 {
		return
	}
	var documents []record.Document
	for _, revision := range b.revisions {
		documents = append(documents, revision.listDocuments()...)
	}
	// A Secret's own data is always hidden.
	documents = slices.DeleteFunc(documents, mayBeSecret)
	current := newStringMatcher(slices.Sorted(maps.Keys(b.rotatableSecrets)))
	for _, document := range documents {
		if len(current.findAll(document.Text)) > 0 {
			b.locateSecretLines(document, &current)
		}
	}
	objects := map[model.Ref]bool{}
	for location := range b.masker.secretLines {
		objects[location.object] = true
	}
	for _, document := range documents {
		if object := getObjectIdentity(document); objects[object] {
			for location, lines := range groupLinesByField(document) {
				b.addRotatedLines(b.masker.secretLines[location], lines)
			}
		}
	}
}

// getObjectIdentity omits the namespace, which a preview removes from cluster-scoped objects.
func getObjectIdentity(document record.Document) model.Ref {
	return model.Ref{Kind: strings.Clone(document.Kind), Name: strings.Clone(document.Name)}
}

func groupLinesByField(document record.Document) map[fieldLocation][]string {
	lines, object := map[fieldLocation][]string{}, getObjectIdentity(document)
	for _, field := range listScalars(document.Text) {
		location := fieldLocation{object, field.path}
		for line := range strings.Lines(field.value) {
			lines[location] = append(lines[location], strings.Trim(line, whitespace))
		}
	}
	return lines
}

func (b *MaskerBuilder) locateSecretLines(document record.Document, current *stringMatcher) {
	for location, lines := range groupLinesByField(document) {
		for _, line := range lines {
			spans := current.findAll(line)
			if len(spans) == 0 {
				continue
			}
			locatedLine, start, end := secretLine{fieldLines: lines}, len(line), 0
			for _, found := range spans {
				start, end = min(start, found.start), max(end, found.end)
				locatedLine.secrets = append(locatedLine.secrets, line[found.start:found.end])
			}
			locatedLine.prefix, locatedLine.suffix = line[:start], line[end:]
			// Copy the slice, which an earlier Masker shares.
			others := slices.DeleteFunc(slices.Clone(b.masker.secretLines[location]), func(other secretLine) bool {
				return other.prefix == locatedLine.prefix && other.suffix == locatedLine.suffix
			})
			b.masker.secretLines[location] = append(others, locatedLine)
		}
	}
}

// addRotatedLines adds the substrings of lines at the positions where locatedLines contain a Secret's data.
func (b *MaskerBuilder) addRotatedLines(locatedLines []secretLine, lines []string) {
	for _, secret := range locatedLines {
		// In a file or a list, the line's own key must match too.
		lineKey := ""
		if len(secret.fieldLines) > 1 {
			lineKey = secret.prefix[:strings.IndexAny(secret.prefix, ":= ")+1]
		}
		for _, line := range lines {
			isMissing := func(data string) bool { return !strings.Contains(line, data) }
			isRotated := slices.ContainsFunc(secret.secrets, isMissing)
			if !isRotated || !strings.HasPrefix(line, lineKey) || slices.Contains(secret.fieldLines, line) {
				continue
			}
			value, hasPrefix := strings.CutPrefix(line, secret.prefix)
			if !hasPrefix {
				value = line[len(lineKey):]
			}
			b.addValue(strings.TrimSuffix(value, secret.suffix), likely)
		}
	}
}
