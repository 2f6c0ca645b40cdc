package secret

import (
	"maps"
	"slices"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/values"
)

// ExternalSecret is a Secret that a release uses other than through valuesFrom. Data is empty if the Secret does not
// exist.
type ExternalSecret struct {
	model.Key
	Data map[string][]byte
	// WriteTime is the time of the last write.
	WriteTime time.Time
	// Unreadable means that the Secret may exist and its data is unknown.
	Unreadable bool
}

// settingWords are the last words of keys that contain connection settings rather than credentials.
var settingWords = newWordSet(`host hostname port user username dbname database namespace type provider region bucket
	endpoint crt sslmode scheme protocol`)

func isSettingKey(key string) bool {
	_, word := cutLastWord(key)
	return settingWords[word] && classifyKey(key) <= neutral
}

// AddPodSecrets adds the data of Secrets that pods reference.
func (b *MaskerBuilder) AddPodSecrets(secrets ...ExternalSecret) {
	for _, secret := range secrets {
		b.masker.podSecrets[secret.Key], b.masker.publicNames[secret.Name] = secret.Unreadable, true
		b.addData(secret.Data)
	}
}

// ListPodSecrets returns the keys of the pods' Secrets that were added, including unreadable ones.
func (m *Masker) ListPodSecrets() []model.Key {
	if !m.hasMode(modeMaskSecrets) {
		return nil
	}
	return slices.Collect(maps.Keys(m.podSecrets))
}

// WithPodSecrets returns a copy of m that also hides the data of secrets.
func (m *Masker) WithPodSecrets(secrets []ExternalSecret) *Masker {
	if !m.hasMode(modeMaskSecrets) || len(secrets) == 0 {
		return m
	}
	builder := NewMaskerBuilder(m, nil)
	builder.masker.trusted = m.trusted
	builder.AddPodSecrets(secrets...)
	return builder.Build()
}

// AddLookupSecrets adds the data of Secrets that a chart reads with lookup.
func (b *MaskerBuilder) AddLookupSecrets(secrets ...ExternalSecret) {
	for _, secret := range secrets {
		b.masker.hasUnreadableSecretLookup = b.masker.hasUnreadableSecretLookup || secret.Unreadable
		b.masker.hasSecrets = b.masker.hasSecrets || secret.Unreadable || len(secret.Data) > 0
		b.trackRotation(func(b *MaskerBuilder) { b.addData(secret.Data) })
	}
}

// AddLookupResults is AddLookupSecrets for the Secrets that a render looked up. previous contains the objects of the
// replaced revision, which can include earlier values of those Secrets.
func (b *MaskerBuilder) AddLookupResults(secrets []record.Document, previous ...[]record.Document) {
	for _, document := range secrets {
		b.AddLookupSecrets(ExternalSecret{Data: decodeSecretData(document)})
	}
	b.revisions = append(b.revisions, revisionContent{documents: slices.Concat(previous...)})
}

// AddLookupCandidates adds the secrets that a chart may have read under a computed name. Most are unrelated, so only
// data that occurs in texts and not in inputs is added.
func (b *MaskerBuilder) AddLookupCandidates(secrets []ExternalSecret, texts []string, inputs ...values.Tree) {
	candidates := NewMaskerBuilder(nil, nil)
	for _, secret := range secrets {
		for key, data := range secret.Data {
			fields := []scalarField{{key: key, value: strings.Trim(string(data), whitespace)}}
			if strings.HasPrefix(fields[0].value, "{") {
				fields = append(fields, listScalars(fields[0].value)...)
			}
			for _, field := range fields {
				if !isSettingKey(field.key) && !isPublicField(field.key, field.value) {
					candidates.addEncodings(field.value, likely)
				}
			}
		}
	}
	known, inputValues := candidates.Build().knownSecrets, []string{}
	for _, tree := range inputs {
		for _, leaf := range values.WalkLeaves(tree) {
			inputValues = append(inputValues, values.FormatLeaf(leaf))
		}
	}
	for _, text := range texts {
		for _, found := range known.findAll(text) {
			if value := text[found.start:found.end]; !anyContains(inputValues, value) {
				b.trackRotation(func(b *MaskerBuilder) { b.addValue(value, likely) })
			}
		}
	}
}

// MarkFailureSearched records that message is passed to AddLookupCandidates. isNew is false if message was already
// recorded.
func (b *MaskerBuilder) MarkFailureSearched(message string) (isNew bool) {
	isNew, b.masker.searchedFailure = message != b.masker.searchedFailure, message
	return isNew
}

func (b *MaskerBuilder) addData(data map[string][]byte) {
	for key, value := range data {
		level := public // Level public still collects a credential inside the value, such as one in a URL.
		if !isSettingKey(key) {
			level = getDataSecrecy(key, string(value))
		}
		b.addValue(string(value), level)
		if level != public {
			b.addEmbeddedFields(string(value))
		}
	}
}

func getDataSecrecy(key, value string) secrecy {
	switch {
	case classifyKey(key) == strong:
		return certain
	case isPublicField(key, value):
		return public
	default:
		return likely
	}
}

// addEmbeddedFields adds the fields of a JSON, YAML or env file, because a template or a program can print a single
// field.
func (b *MaskerBuilder) addEmbeddedFields(file string) {
	fields := listScalars(file)
	for line := range strings.Lines(file) {
		if key, value, found := strings.Cut(line, "="); found && extractPrecedingKey(key, len(key)) == key {
			fields = append(fields, scalarField{key: key, value: strings.Trim(value, whitespace+`"'`)})
		}
	}
	for _, field := range fields {
		if field.key != "" && !isSettingKey(field.key) && classifyKey(field.key) != reference {
			b.addValue(field.value, getDataSecrecy(field.key, field.value))
		}
	}
}

// addLookupOutputs adds the values of fields that a chart fills from a Secret, regardless of the Secret's current
// data.
func (b *MaskerBuilder) addLookupOutputs(outputs []record.LookupOutput, documents []record.Document) {
	for _, output := range outputs {
		for _, document := range documents {
			isTarget := output.Kind == document.Kind || (output.Kind == "" && document.Kind != kindCRD)
			if !isTarget || isSettingKey(output.Key) || !strings.Contains(document.Text, output.Key) {
				continue
			}
			for _, field := range listScalars(document.Text) {
				for _, value := range findValuesOfKey(field, output.Key) {
					b.addValue(value, getDataSecrecy(output.Key, value))
				}
			}
		}
	}
}

// findValuesOfKey returns field's value if it has key, or else the values of "key: " and "key=" inside it.
func findValuesOfKey(field scalarField, key string) (found []string) {
	if field.key == key {
		return []string{field.value}
	}
	for line := range strings.Lines(field.value) {
		before, rest, _ := strings.Cut(line, key)
		rest = strings.TrimLeft(rest, `"' `)
		if extractPrecedingKey(before, len(before)) == "" &&
			(strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "=")) {
			value := findValueSpan(rest, len(rest)-len(strings.TrimLeft(rest[1:], " ")), whitespace)
			found = append(found, rest[value.start:value.end])
		}
	}
	return found
}
