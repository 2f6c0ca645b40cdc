// Package config reads the optional config file.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"hrtop/keys"
	"hrtop/model"
)

const maxFileSize = 1 << 20

// Themes lists the values of the theme setting.
var Themes = []string{"auto", "dark", "light"}

// Config is the user's settings.
type Config struct {
	Theme        string
	ASCII, Mouse bool
	Namespaces   []string
	// Contexts are patterns for the contexts to open.
	Contexts         []string
	Keys             *keys.Map
	readOnlyPatterns []*regexp.Regexp
}

// configFile is the YAML schema. Validated settings are nodes, for their line numbers.
type configFile struct {
	Theme      yaml.Node   `yaml:"theme"`
	ASCII      bool        `yaml:"ascii"`
	Mouse      bool        `yaml:"mouse"`
	Namespaces []yaml.Node `yaml:"namespaces"`
	Contexts   []string    `yaml:"contexts"`
	ReadOnly   []string    `yaml:"readonly"`
	Keys       yaml.Node   `yaml:"keys"`
}

// IsReadOnly reports whether a context matches one of the readonly patterns.
func (c *Config) IsReadOnly(context string) bool {
	return slices.ContainsFunc(c.readOnlyPatterns, func(pattern *regexp.Regexp) bool {
		return pattern.MatchString(context)
	})
}

// Load reads the file at path. If path is empty, it reads the optional file in the XDG config directory.
func Load(path string) (*Config, error) {
	isOptional := path == ""
	if isOptional {
		home, _ := os.UserHomeDir()
		path = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "hrtop",
			"config.yaml")
	}
	input, err := os.Open(path)
	if isOptional && errors.Is(err, fs.ErrNotExist) {
		return Parse(strings.NewReader(""))
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = input.Close() }()
	if info, err := input.Stat(); err == nil && info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	config, err := Parse(input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse decodes and validates a config. Each error has its line number.
func Parse(input io.Reader) (*Config, error) {
	decoder := yaml.NewDecoder(input)
	decoder.KnownFields(true)
	var decodedFile configFile
	if err := decoder.Decode(&decodedFile); err != nil && !errors.Is(err, io.EOF) {
		return nil, translateYAMLError(err)
	}
	var secondDocument yaml.Node
	if err := decoder.Decode(&secondDocument); err == nil && secondDocument.Content[0].Tag != "!!null" {
		return nil, prefixLineNumber(&secondDocument,
			errors.New("a second document would be ignored; put everything in the first"))
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, translateYAMLError(err)
	}

	config := &Config{
		Theme:    cmp.Or(decodedFile.Theme.Value, Themes[0]),
		ASCII:    decodedFile.ASCII,
		Mouse:    decodedFile.Mouse,
		Contexts: decodedFile.Contexts,
		Keys:     keys.NewDefaultMap(),
	}
	if !slices.Contains(Themes, config.Theme) || len(decodedFile.Theme.Content) > 0 {
		return nil, prefixLineNumber(&decodedFile.Theme,
			fmt.Errorf("the theme must be one of %s, not %q", strings.Join(Themes, ", "), config.Theme))
	}
	for _, namespace := range decodedFile.Namespaces {
		if len(validation.IsDNS1123Label(namespace.Value)) > 0 {
			return nil, prefixLineNumber(&namespace,
				fmt.Errorf("invalid namespace %q: must be an RFC 1123 label", namespace.Value))
		}
		config.Namespaces = append(config.Namespaces, namespace.Value)
	}
	for _, pattern := range decodedFile.ReadOnly {
		config.readOnlyPatterns = append(config.readOnlyPatterns, model.CompileGlob(pattern))
	}
	return config, applyKeyBindings(config.Keys, &decodedFile.Keys)
}

func applyKeyBindings(bindings *keys.Map, node *yaml.Node) error {
	if node.IsZero() || node.Tag == "!!null" {
		return nil
	}
	var nodesByCommand map[keys.Command]yaml.Node
	if err := node.Decode(&nodesByCommand); err != nil {
		return translateYAMLError(err)
	}
	entries := slices.Collect(slices.Chunk(node.Content, 2))
	for _, entry := range entries {
		name, value := entry[0], entry[1]
		var keyNames []string
		if value.Kind == yaml.ScalarNode {
			keyNames = []string{value.Value}
		} else if err := value.Decode(&keyNames); err != nil {
			return translateYAMLError(err)
		}
		if err := bindings.Rebind(keys.Command(name.Value), keyNames); err != nil {
			return prefixLineNumber(name, err)
		}
	}
	for _, entry := range entries {
		if err := bindings.CheckConflict(keys.Command(entry[0].Value)); err != nil {
			return prefixLineNumber(entry[0], err)
		}
	}
	return nil
}

func prefixLineNumber(node *yaml.Node, err error) error {
	return fmt.Errorf("line %d: %w", node.Line, err)
}

// translateYAMLError rewrites the YAML library's first error in terms of settings instead of Go types.
func translateYAMLError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = typeErr.Errors[0]
	}
	switch {
	case strings.HasPrefix(message, "unknown anchor"):
		message += "; quote a pattern that starts with *"
	case !strings.HasPrefix(message, "line ") && !strings.HasPrefix(message, "input error"):
		message = "line 1: " + message // The library omits the number of the first line.
	}
	return errors.New(strings.NewReplacer(
		"not found in type config.configFile",
		"is not a setting; those are theme, ascii, mouse, namespaces, contexts, readonly and keys",
		"cannot unmarshal !!",
		"cannot use ",
		"into []string",
		"as a list",
		"into []yaml.Node",
		"as a list",
		"into bool",
		"as true or false",
		"into config.configFile",
		"as settings",
		"into map[keys.Command]yaml.Node",
		"as key bindings",
		"field ",
		"",
	).Replace(message))
}
