package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hrtop/keys"
)

func TestParse_AcceptsDocumentedExampleInAnyEncoding(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(manual))[1]
	for _, content := range []string{
		example, "\ufeff" + example, strings.ReplaceAll(example, "\n", "\r\n"), "---\n" + example + "---\n",
	} {
		config, err := Parse(strings.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		if config.Theme != "light" || !config.Mouse || len(config.Namespaces) != 2 ||
			config.Keys.GetKey(keys.Unlock) != "ctrl+u" ||
			!config.IsReadOnly("prod-eu") {
			t.Errorf("got %+v", config)
		}
	}
}

func TestIsReadOnly_MatchesGlobPatterns(t *testing.T) {
	config, err := Parse(strings.NewReader(`readonly: ["*prod*", "a.b"]`))
	if err != nil {
		t.Fatal(err)
	}
	for context, expected := range map[string]bool{
		"arn:aws:eks:eu-west-1:1:cluster/prod": true, "a.b": true, "axb": false, "staging": false,
	} {
		if config.IsReadOnly(context) != expected {
			t.Errorf("%s: expected %v", context, expected)
		}
	}
}

func TestParse_ReportsLineOfError(t *testing.T) {
	for content, expected := range map[string]string{
		"mouse: true\nreadonyl: [prod]":            "line 2: readonyl is not a setting",
		"\ntheme: solarized":                       "line 2: the theme must be one of",
		"readonly: prod":                           "line 1: cannot use str `prod` as a list",
		"```yaml":                                  "line 1: found character",
		"readonly: [*prod]":                        "unknown anchor 'prod' referenced; quote",
		"mouse: maybe":                             "line 1: cannot use str `maybe` as true or false",
		"namespaces:\n- web\n- Not One":            `line 3: invalid namespace "Not One"`,
		"keys:\n  fix: F\n  unlok: u":              `line 3: unknown command "unlok"`,
		"keys:\n  fix: control-f":                  `line 2: invalid key "control-f"`,
		"keys:\n  fix: F\n  unlock: s":             `line 3: "s" is bound to both unlock and suspend`,
		"keys:\n  fix: F\n  fix: Z":                "line 3: ",
		"keys: [f]":                                "line 1: cannot use seq as key bindings",
		"mouse: true\nmouse: false":                "line 2: ",
		"mouse: true\n---\nreadonly: [prod]":       "line 2: a second document",
		"mouse: true\nreadonly:\n  - *prod*\nx: 1": "line 3: ",
	} {
		if _, err := Parse(strings.NewReader(content)); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%q gave %v, expected %s", content, err, expected)
		}
	}
}

func TestParse_AllowsSwappedKeys(t *testing.T) {
	config, err := Parse(strings.NewReader("keys: {suspend: r, resume: s}"))
	if err != nil || config.Keys.GetKey(keys.Suspend) != "r" {
		t.Errorf("got %v", err)
	}
}

func TestLoad_RequiresOnlyExplicitFile(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	if config, err := Load(""); err != nil || config.Theme != "auto" {
		t.Errorf("no file gave %+v, %v", config, err)
	}
	if _, err := Load(filepath.Join(t.TempDir(), "absent.yaml")); err == nil {
		t.Error("a missing --config file was ignored")
	}
}

func TestParse_OverridesDefaultCompareKey(t *testing.T) {
	config, err := Parse(strings.NewReader(`keys: {sort: "="}`))
	if err != nil || config.Keys.GetKey(keys.Sort) != "=" || config.Keys.GetKey(keys.Compare) == "=" {
		t.Errorf("got %+v, %v", config, err)
	}
}
