package secret

import (
	"regexp"
	"strings"
	"sync"
)

var authorizationSchemes = newWordSet(`api-key apikey basic bearer bot digest geniekey jwt key negotiate ntlm oauth
	splunk ssws token`)

// findAuthorization finds X in "Authorization: <scheme> X". separator is the offset of ":" or "=".
func findAuthorization(text string, separator int) span {
	const header = "authorization"
	name := strings.TrimRight(text[:separator], `"'\`)
	if !strings.EqualFold(name[max(0, len(name)-len(header)):], header) {
		return span{}
	}
	scheme := scanUntil(text, len(text)-len(strings.TrimLeft(text[separator+1:], ` "'\[`)), whitespace)
	isScheme := authorizationSchemes[strings.ToLower(text[scheme.start:scheme.end])]
	if !isScheme || !strings.HasPrefix(text[scheme.end:], " ") {
		return span{}
	}
	credential := findValueSpan(text, scheme.end+1, whitespace+`"'\]`)
	if isWord(strings.TrimRight(text[credential.start:credential.end], ".,")) {
		return span{} // "authorization: token expired" is an error message.
	}
	return credential
}

// findLabeledValue finds the value in prose such as "generated admin password: X". An error message has the same form,
// as in "failed to get token: connection refused", so a dictionary word is not matched.
func findLabeledValue(text string, colon int) span {
	key := extractPrecedingKey(text, len(strings.TrimSuffix(text[:colon], "'")))
	if !strings.HasPrefix(text[colon:], ": ") || classifyKey(key) != strong {
		return span{}
	}
	found := findValueSpan(text, len(text)-len(strings.TrimLeft(text[colon+1:], " ")), whitespace)
	value := strings.TrimRight(text[found.start:found.end], `.,;)]}"'\`)
	isErrorChain := strings.HasSuffix(value, ":") && isIdentifier(value[:len(value)-1])
	isPassword := strings.Contains(strings.ToLower(key), "pass")
	if isErrorChain || isCommonValue(strings.ReplaceAll(value, "'", "")) || (!isPassword && isNameLike(value)) {
		return span{}
	}
	if isPlaceholder(value) {
		return span{}
	}
	return filterSecretSpan(text, key, found)
}

func isIdentifier(text string) bool {
	return extractPrecedingKey(text, len(text)) == text && !strings.ContainsAny(text, "0123456789")
}

// findNetrcPassword finds X in "machine H login U password X". separator is the offset of the blank before X.
func findNetrcPassword(text string, separator int) span {
	const contextSize = 200
	before, isKeyword := strings.CutSuffix(text[:separator], " password")
	if !isKeyword || text[separator] != ' ' {
		return span{}
	}
	if !netrcPattern().MatchString(before[max(0, len(before)-contextSize):]) {
		return span{}
	}
	return findValueSpan(text, separator+1, whitespace+`"'\`)
}

var netrcPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(?:\bmachine\s+\S+|\bdefault)\s+login\s+\S+|\bmachine\s+\S+\.\S+)\s*$`)
})

// pgpassPattern matches ":port:database:user:", which follows the host in a line of a pgpass file.
var pgpassPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^:(?:\d{4,5}|\*):((?:[a-zA-Z_][\w-]*|\*):(?:[a-zA-Z_][\w@.-]*|\*)):`)
})

// findPgpassPassword finds the last field of host:port:database:user:password. colon is the offset after the host.
func findPgpassPassword(text string, colon int) span {
	if colon+1 == len(text) || !strings.ContainsAny(text[colon+1:colon+2], "*0123456789") {
		return span{}
	}
	const maxFieldsSize = 140 // A port, and two identifiers of up to 63 bytes.
	match := pgpassPattern().FindStringSubmatch(text[colon:min(len(text), colon+maxFieldsSize)])
	if match == nil || strings.Trim(match[1], "0123456789abcdefABCDEF:") == "" {
		return span{} // An IPv6 address has only hexadecimal fields.
	}
	return findValueSpan(text, colon+len(match[0]), whitespace+`"'\`)
}

// findYAMLAlias finds X in "unknown anchor 'X' referenced", the YAML parse error for a substituted value "*X".
func findYAMLAlias(text string, separator int) span {
	if !strings.HasPrefix(text[separator:], " '") || !strings.HasSuffix(text[:separator], "unknown anchor") {
		return span{}
	}
	return findQuotedSpan(text, separator+1)
}
