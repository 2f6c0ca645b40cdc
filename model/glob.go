package model

import (
	"regexp"
	"strings"
)

// CompileGlob compiles a context name pattern with the wildcards * and ?. Unlike in path.Match, * matches "/", which
// EKS context names contain.
func CompileGlob(pattern string) *regexp.Regexp {
	return regexp.MustCompile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern)) + "$")
}

// MatchGlobs returns the names that the patterns match, each once and in the patterns' order, and the patterns that
// match none.
func MatchGlobs(names, patterns []string) (matched, unmatched []string) {
	seen := map[string]bool{}
	for _, pattern := range patterns {
		glob, found := CompileGlob(pattern), false
		for _, name := range names {
			if glob.MatchString(name) {
				found = true
				if !seen[name] {
					seen[name] = true
					matched = append(matched, name)
				}
			}
		}
		if !found {
			unmatched = append(unmatched, pattern)
		}
	}
	return matched, unmatched
}
