package record

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/yamldoc"
)

// MigrateAPIs returns data with migrations applied to the manifest: each replaces an API version or removes objects.
// All other bytes are preserved.
func MigrateAPIs(data []byte, migrations []model.APIMigration) ([]byte, error) {
	raw, err := decompressPayload(data)
	if err != nil {
		return nil, err
	}
	raw, found, err := replaceMember(raw, "manifest", func(quoted []byte) ([]byte, error) {
		var manifest string
		if err := json.Unmarshal(quoted, &manifest, lenientOptions); err != nil {
			return nil, err
		}
		return json.Marshal(migrateAPIs(manifest, migrations), lenientOptions)
	})
	if err != nil || !found {
		return nil, fmt.Errorf("editing the payload's manifest: %w",
			cmp.Or(err, errors.New("the manifest field is missing")))
	}
	return compressPayload(raw)
}

func migrateAPIs(manifest string, migrations []model.APIMigration) string {
	findMigration := func(document Document) int {
		return slices.IndexFunc(migrations, func(migration model.APIMigration) bool {
			return migration.Kind == document.Kind && migration.From == document.APIVersion
		})
	}
	var texts []string
	for text := range yamldoc.Split(manifest, yamldoc.Manifest) {
		documents := SplitManifest(text, "")
		if !slices.ContainsFunc(documents, func(document Document) bool { return findMigration(document) >= 0 }) {
			texts = append(texts, text)
			continue
		}
		for _, document := range documents {
			if i := findMigration(document); i < 0 {
				texts = append(texts, document.Text)
			} else if migrations[i].To != "" {
				texts = append(texts, replaceAPIVersion(document, migrations[i].To))
			}
		}
	}
	return strings.Join(texts, "---\n")
}

// replaceAPIVersion sets the top-level apiVersion of document to version. Nested references are unchanged.
func replaceAPIVersion(document Document, version string) string {
	line := findSection(document.Text, "apiVersion")
	if line == "" {
		return strings.Replace(document.Text, document.APIVersion, version, 1) // The document is JSON.
	}
	return strings.Replace(
		"\n"+document.Text, "\n"+line, "\n"+strings.Replace(line, document.APIVersion, version, 1), 1,
	)[1:]
}
