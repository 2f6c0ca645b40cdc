package objectfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReadStream_ReportsKindAndLineOfEachDocument(t *testing.T) {
	const stream = "\ufeff# comment\n---\nkind: A\n---\n{\"kind\": \"B\"}\n\n{\"kind\": \"C\"}\n--- # comment\n" +
		"[{}, {}]\n"
	var actual []string
	err := ReadStream(strings.NewReader(stream), func(document Document) error {
		actual = append(
			actual,
			fmt.Sprint(document.Kind, ":", document.Line, " ", document.IsList(), len(document.Items)),
		)
		return nil
	})
	// A YAML document starts on the line of its separator.
	expected := []string{"A:2 false 0", "B:5 false 0", "C:7 false 0", "List:8 true 2"}
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %q, %v; expected %q", actual, err, expected)
	}
}

func TestReadStream_ReturnsFormatErrorWithoutContent(t *testing.T) {
	for input, expected := range map[string]string{
		"# hunter2\n":                            "input is empty",
		"hunter2":                                "the document at line 1 is not a Kubernetes object",
		"a: 1\n---\nb: 1\nhunter2\nc: 1\n":       "neither YAML nor JSON near line 4",
		"a: 1\n---\nhunter2: 1\nhunter2: 2\n":    "line 4 repeats a key; if a second document starts there",
		"? [hunter2]\n: 1":                       "line 1 has a key that is not a string",
		"a: {<<: hunter2}":                       "line 1 is merged with <<",
		"a: !!int hunter2":                       "line 1 has a value that JSON cannot represent",
		"a: &a {<<: *a}":                         "limit of 1000 levels",
		"metadata: {labels: {hunter2: []}}":      "wrong type of value in metadata.labels",
		"{\"a\":\n\"hunter2":                     "truncated: the JSON ends at line 2",
		"{\"hunter2\": 1,\n\"hunter2\": 2}":      "line 2 repeats a key",
		"{\"a\": 1}\n---\n{\"a\": 1}\n$ hunter2": "not valid JSON at line 4",
	} {
		err := ReadStream(strings.NewReader(input), func(Document) error { return nil })
		_, isFormatError := errors.AsType[*FormatError](err)
		if !isFormatError || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, expected a *FormatError with %q", input, err, expected)
		}
	}
}

func TestReadPaths_ReadsEachVisibleManifestOnce(t *testing.T) {
	directory := t.TempDir()
	for _, name := range []string{"a.yaml", "nested/b.JSON", "README.md", ".hidden.yaml", ".git/c.yaml"} {
		path := filepath.Join(directory, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("kind: A"), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	var actual []string
	err := ReadPaths([]string{directory, filepath.Join(directory, "a.yaml")}, nil, func(document Document) error {
		actual = append(actual, filepath.Base(document.File))
		return nil
	})
	if expected := []string{"a.yaml", "b.JSON"}; err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %q, %v; expected %q", actual, err, expected)
	}
}

func TestReadPaths_NamesUnreadablePath(t *testing.T) {
	directory := t.TempDir()
	oversizedPath := filepath.Join(t.TempDir(), "oversized.yaml")
	if err := errors.Join(os.WriteFile(oversizedPath, nil, 0o600), os.Truncate(oversizedPath, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	for path, expected := range map[string]string{
		directory:                          "no .yaml, .yml or .json file",
		oversizedPath:                      "limit of 128 MiB",
		filepath.Join(directory, "absent"): "open ",
	} {
		err := ReadPaths([]string{path}, nil, func(Document) error { return nil })
		if err == nil || !strings.HasPrefix(err.Error(), "cannot read "+path) ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", path, err, expected)
		}
	}
}
