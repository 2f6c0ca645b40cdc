package secret

import (
	"regexp"
	"strings"
	"sync"
)

// expansionPattern matches a complete reference in the syntax of a shell, Kubernetes, Go templates, Grafana or Argo CD.
const expansionPattern = `\$\{[A-Za-z_][\w.]*(?:[:#%/^,\[-](?:[^{}\n]|\{[^{}\n]*\})*)?\}` +
	`|\$\([A-Za-z_][\w.]*\)` +
	`|\$\( ?[a-z<][\w./-]* (?:[^()\n]|\([^()\n]*\))*\)` +
	"|`[a-z][\\w./-]* [^`\\n]*`" +
	`|\{\{[-. $][^\n]*?\}\}` +
	`|\$__[a-z]+\{[^{}\n]+\}` +
	`|\$[A-Z]+(?:_[A-Z0-9]+)+\b|\$(?:PASSWORD|PGPASSWORD|PASS|TOKEN|SECRET|password|token|\d)\b` +
	`|\$[a-z][a-z-]*:[a-zA-Z][a-zA-Z.-]*|\$(?:dex|oidc|webhook)\.[a-zA-Z][a-zA-Z.-]*`

var (
	leadingExpansionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:` + expansionPattern + `)`)
	})
	// placeholderPattern matches a value that consists only of expansions, a tag, or a prompt such as <your password>.
	placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
		const prompts = `<[a-z]+(?:[ _-][a-z]+)*>|<[A-Z]+(?:[ _-][A-Z]+)*>`
		return regexp.MustCompile(`^(?:(?:(?:` + expansionPattern + `)[:@/ ]?)+|\(hidden:[0-9a-f]+\)|` + prompts + `)$`)
	})
)

// isPlaceholder reports whether value is a boolean, is empty, or consists only of a reference to another value. The
// whole value must match, because a generated password can start with any character.
func isPlaceholder(value string) bool {
	switch value {
	case "", "true", "false", "yes", "no", "null", "~", "{}", "[]", HiddenPlaceholder:
		return true
	}
	return strings.ContainsAny(value[:1], "$`{(<") && placeholderPattern().MatchString(value)
}

// maxExpansionSize keeps the search for unclosed expansions linear in the length of a line.
const maxExpansionSize = 256

// measureExpansion returns the length of the expansion that text starts with, or 0. An expansion can contain blanks.
func measureExpansion(text string) int {
	if text == "" || !strings.ContainsAny(text[:1], "$`{") {
		return 0
	}
	return len(leadingExpansionPattern().FindString(text[:min(len(text), maxExpansionSize)]))
}

// rootDirectories are the top-level directories below which containers usually find a mounted credential.
var rootDirectories = newWordSet(`app bitnami certs conf config credentials data etc home mnt opt root run secret
	secrets srv tls tmp usr var vault`)

// isPath reports whether value is the path of a file, as opposed to a password that starts with a slash.
func isPath(value string) bool {
	relative, isAbsolute := strings.CutPrefix(value, "/")
	root, _, isNested := strings.Cut(relative, "/")
	return isAbsolute && isNested && rootDirectories[root] && !hasRandomPart(value)
}

var flagNamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:-[a-zA-Z]?|--|--?[a-z][a-zA-Z._-]*(?:\d[a-z.-]*)?)(?:=|$)`)
})

// isFlagName reports whether an argument is an option, as opposed to a password that starts with a dash.
func isFlagName(argument string) bool {
	return strings.HasPrefix(argument, "-") && flagNamePattern().MatchString(argument)
}
