package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// findInlineSecrets finds secrets by their context: URL credentials, password=…, "password":"…", --password …, Bearer …
// and <password>…</password>.
func findInlineSecrets(text string) []span {
	var spans []span
	for offset := 0; offset < len(text); offset++ {
		var found span
		switch text[offset] {
		case '=':
			found = findAssignedSecret(text, offset)
		case ':':
			if strings.HasPrefix(text[offset:], "://") {
				found = findURLSecret(text, offset+len("://"))
			} else {
				found = findSecretAfterColon(text, offset)
			}
		case ' ', ',':
			found = findSecretAfterSeparator(text, offset)
		case '>':
			found = findElementSecret(text, offset)
		case '@':
			found = findDSNPassword(text, offset)
		}
		if found.size() > 0 && !isPlaceholder(text[found.start:found.end]) {
			spans = append(spans, found)
			offset = max(offset, found.end-1)
		}
	}
	return append(spans, findCommandPasswords(text)...)
}

func findSecretAfterColon(text string, colon int) span {
	for _, find := range []func(string, int) span{
		findAuthorization, findMemberSecret, findLabeledValue, findPgpassPassword,
	} {
		if found := find(text, colon); found.size() > 0 {
			return found
		}
	}
	return span{}
}

func findSecretAfterSeparator(text string, separator int) span {
	finders := []func(string, int) span{findArgumentSecret, findNetrcPassword, findAttachedPassword, findYAMLAlias}
	for _, find := range finders {
		if found := find(text, separator); found.size() > 0 {
			return found
		}
	}
	return span{}
}

// filterSecretSpan returns value if it is a secret under key, and otherwise an empty span.
func filterSecretSpan(text, key string, value span) span {
	if !classifyKey(key).impliesSecret(text[value.start:value.end]) {
		return span{}
	}
	return value
}

// findValueSpan returns the span of the quoted string or unquoted word at offset start.
func findValueSpan(text string, start int, delimiters string) span {
	switch {
	case start >= len(text):
		return span{}
	case text[start] == '"' || text[start] == '\'':
		return findQuotedSpan(text, start)
	case strings.HasPrefix(text[start:], `\"`):
		return scanUntil(text, start+len(`\"`), "\\\n")
	}
	afterPrefix := start + measureExpansion(text[start:])
	if text[start] == '\\' {
		afterPrefix++ // A leading backslash escapes no delimiter of the surrounding text.
	}
	value := scanUntil(text, afterPrefix, delimiters)
	for value.end < len(text) && !endsValue(text, value.end) {
		value.end = scanUntil(text, value.end+1, delimiters).end
	}
	return span{start, value.end}
}

// endsValue reports whether the delimiter at an offset ends an unquoted value, as opposed to being part of a password.
func endsValue(text string, delimiter int) bool {
	rest := text[delimiter+1:]
	if isWhitespace(text[delimiter]) || text[delimiter] == '\\' || rest == "" || isWhitespace(rest[0]) {
		return true
	}
	// A structural delimiter is followed by more punctuation or by the next key.
	next := scanUntil(rest, 0, whitespace+`=:&;,"'`).end
	opensKey := next < len(rest) && (rest[next] == '=' || rest[next] == ':') &&
		extractPrecedingKey(rest, next) == rest[:next]
	return opensKey || strings.ContainsAny(rest[:1], `"',:;&)]}>\`)
}

func scanUntil(text string, start int, delimiters string) span {
	if size := strings.IndexAny(text[start:], delimiters); size >= 0 {
		return span{start, start + size}
	}
	return span{start, len(text)}
}

func isKeyByte(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '-' || c == '.' || c == '/' }

func extractPrecedingKey(text string, end int) string {
	start := end
	for start > 0 && isKeyByte(text[start-1]) {
		start--
	}
	return text[start:end]
}

// webhookHosts are webhook services whose URL path is the credential.
var webhookHosts = []string{
	"hooks.slack.com/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/", "api.telegram.org/bot",
	"hc-ping.com/", "nosnch.in/",
}

// findURLSecret returns the secret part of a URL. start is the offset after "://".
func findURLSecret(text string, start int) span {
	rawURL := text[start:scanUntil(text, start, whitespace+`"'<>`).end]
	if i := slices.IndexFunc(webhookHosts, func(host string) bool { return strings.HasPrefix(rawURL, host) }); i >= 0 {
		return span{start + len(webhookHosts[i]), start + len(rawURL)}
	}
	if host, _, _ := strings.Cut(rawURL, "/"); strings.HasSuffix(host, ".webhook.office.com") {
		return span{start + len(host), start + len(rawURL)}
	}
	atIndex := strings.IndexByte(rawURL, '@')
	if atIndex < 0 {
		return span{}
	}
	// A password can contain an unescaped @ or slash, although URL syntax forbids both.
	atIndex += strings.LastIndexByte(rawURL[atIndex:scanUntil(rawURL, atIndex, "/?,").end], '@')
	user, password, hasPassword := strings.Cut(rawURL[:atIndex], ":")
	port, _, hasPath := strings.Cut(password, "/")
	switch {
	case strings.Contains(user, "/"), hasPath && len(port) <= 5 && isSetting(port):
		return span{} // The @ belongs to the path, as before a digest.
	case hasRandomPart(user) || isLongHex(user) || (!hasPassword && len(user) >= 16):
		return span{start, start + atIndex}
	case hasPassword:
		return span{start + len(user) + 1, start + atIndex}
	default:
		return span{}
	}
}

// findDSNPassword finds the password in a Go MySQL DSN, user:password@tcp(host).
func findDSNPassword(text string, atIndex int) span {
	if !strings.HasPrefix(text[atIndex:], "@tcp(") {
		return span{}
	}
	start := strings.LastIndexAny(text[:atIndex], whitespace+`"'=`) + 1
	if colon := strings.IndexByte(text[start:atIndex], ':'); colon >= 0 {
		return span{start + colon + 1, atIndex}
	}
	return span{}
}

func findAssignedSecret(text string, equals int) span {
	key := extractPrecedingKey(text, equals)
	if classifyKey(key) <= neutral || equals+1 == len(text) || isComparison(text[equals:]) {
		return span{}
	}
	if found := findAuthorization(text, equals); found.size() > 0 {
		return found
	}
	value := findValueSpan(text, equals+1, whitespace+`&;"'`)
	if isSignature(key) && !isCommonValue(text[value.start:value.end]) {
		return value
	}
	return filterSecretSpan(text, key, value)
}

// isComparison reports whether text starts with the operator == rather than with "=" and a value that starts with "=".
func isComparison(text string) bool {
	operand, found := strings.CutPrefix(text, "==")
	return found &&
		(scanUntil(operand, 0, whitespace+`"'`).size() < minLikelySecretSize || strings.HasPrefix(operand, "$"))
}

// isSignature reports whether key is the parameter of a signed URL that grants access.
func isSignature(key string) bool {
	_, word := cutLastWord(key)
	return word == "sig" || word == "signature"
}

// findMemberSecret finds the secret value after a colon in JSON, a YAML flow mapping or an HTTP header.
func findMemberSecret(text string, colon int) span {
	end := len(strings.TrimRight(text[:colon], `"\`))
	if isSingleQuotedMember(text, colon) {
		end = colon - 1
	}
	key := extractPrecedingKey(text, end)
	prefix := strings.TrimRight(text[max(0, end-len(key)-4):end-len(key)], ` "\`)
	inFlow := end < colon || strings.HasSuffix(prefix, "{") || strings.HasSuffix(prefix, "[") ||
		(strings.HasSuffix(prefix, ",") && findEnclosingFlow(text, colon) != "")
	header := end-len(key) > 0 && strings.Contains(key, "-") &&
		(text[end-len(key)-1] == '"' || text[end-len(key)-1] == '\'')
	if key == "" || (!inFlow && !header) || strings.HasSuffix(prefix, "${") {
		return span{}
	}
	start := len(text) - len(strings.TrimLeft(text[colon+1:], " "))
	if start < len(text) && (text[start] == '{' || text[start] == '[') {
		return span{}
	}
	value := findValueSpan(text, start, whitespace+`,}]"'`)
	if strings.EqualFold(key, "value") {
		nameMatch := pairNamePattern().FindStringSubmatch(findEnclosingFlow(text, colon))
		if nameMatch != nil && classifyPair(nameMatch[1], nameMatch[2]).impliesSecret(text[value.start:value.end]) {
			return value
		}
	}
	return filterSecretSpan(text, key, value)
}

// isSingleQuotedMember reports whether the colon is that of 'key': 'value', as Python and Ruby print a map.
func isSingleQuotedMember(text string, colon int) bool {
	value := strings.TrimLeft(text[colon+1:], " ")
	return strings.HasSuffix(text[:colon], "'") && (strings.HasPrefix(value, "'") || strings.HasPrefix(value, `"`))
}

var pairNamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(name|path|key)\\?["']?: ?\\?["']?([\w./~-]+)`)
})

// findEnclosingFlow returns the content of the braces that enclose offset, if they are on its line and within
// maxDistance.
func findEnclosingFlow(text string, offset int) string {
	const maxDistance = 300
	start := max(0, offset-maxDistance)
	open := strings.LastIndexAny(text[start:offset], "{}\n")
	if open < 0 || text[start+open] != '{' {
		return ""
	}
	return text[start+open : scanUntil(text[:min(len(text), offset+maxDistance)], offset, "{}\n").end]
}

// findArgumentSecret finds the secret after a flag, an authorization scheme or an SQL keyword.
func findArgumentSecret(text string, separator int) span {
	if separator == 0 || (!isLetter(text[separator-1]) && text[separator-1] != '"') {
		return span{}
	}
	word := extractPrecedingKey(text, len(strings.TrimSuffix(text[:separator], `"`)))
	isFlag := strings.HasPrefix(word, "-")
	if !isFlag && word != "Bearer" && word != "Basic" && word != "PASSWORD" && word != "BY" && word != "password" {
		return span{}
	}
	start := len(text) - len(strings.TrimLeft(text[separator+1:], " "))
	found := findValueSpan(text, start, whitespace+`,]"'\`)
	value := text[found.start:found.end]
	switch {
	case value == "" || isFlagName(value):
		return span{}
	case word == "-u" || word == "--user":
		if user, _, hasColon := strings.Cut(value, ":"); hasColon && !isSetting(user) {
			return span{found.start + len(user) + 1, found.end}
		}
		return span{}
	case isFlag:
		return filterSecretSpan(text, word, found)
	case word == "PASSWORD" || word == "BY" || word == "password":
		if text[start] == '\'' || hasRandomPart(value) {
			return found
		}
		return span{}
	case text[separator] == ' ' && len(value) >= minSubstringSize && !isWord(strings.TrimRight(value, ".")):
		return found
	default:
		return span{}
	}
}

// findElementSecret finds the secret in an XML element such as <password>…</password>.
func findElementSecret(text string, closingOffset int) span {
	key := extractPrecedingKey(text, closingOffset)
	if open := closingOffset - len(key) - 1; key == "" || key[0] == '/' || open < 0 || text[open] != '<' {
		return span{}
	}
	value := scanUntil(text, closingOffset+1, "<\n")
	if !strings.HasPrefix(text[value.end:], "</") {
		return span{}
	}
	return filterSecretSpan(text, key, value)
}

// findQuotedSpan returns the content of the string whose opening quote is at open. An unterminated string ends at the
// line end.
func findQuotedSpan(text string, open int) span {
	end := open + 1
	for ; end < len(text) && text[end] != '\n'; end++ {
		escaped := text[open] == '"' && text[end] == '\\' || text[open] == '\'' && strings.HasPrefix(text[end:], "''")
		if escaped && end+1 < len(text) {
			end++
		} else if text[end] == text[open] {
			break
		}
	}
	return span{open + 1, end}
}
