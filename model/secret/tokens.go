package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

// tokenPrefixes are the prefixes that issuers add to their tokens for secret scanning.
var tokenPrefixes = strings.Fields(`ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- xoxb- xoxp- xoxa-
	xoxs- xapp- sk_live_ sk_test_ rk_live_ whsec_ AKIA ASIA AIza GOCSPX- ya29. SG. eyJ npm_ pypi- hvs. hvb. dop_v1_
	sk-proj- sk-ant- glsa_ glc_ AGE-SECRET-KEY- tskey- dckr_pat_ shpat_ NRAK- dapi`)

// hashPrefixes are the prefixes of password hashes, which can be cracked offline.
var hashPrefixes = strings.Fields(
	"$2a$ $2b$ $2y$ $apr1$ $1$ $5$ $6$ $argon2 $pbkdf2 $scrypt$ {SHA} {SSHA} SCRAM-SHA-256$",
)

// minTokenLength is the minimum length of a run that is classified by its format.
const minTokenLength = 12

func isTokenByte(c byte) bool { return isBase64(c) || c == '-' || c == '_' || c == '.' }

// findSecretsByFormat finds credentials by format alone: private keys, tokens, password hashes and high-entropy
// strings.
func findSecretsByFormat(text string) (spans []span) {
	for offset := 0; offset < len(text); {
		if c := text[offset]; !isTokenByte(c) {
			if (c == '$' || c == '{') && hasAnyPrefix(text[offset:], hashPrefixes) &&
				scanUntil(text, offset, whitespace+`"'\`).size() > 20 {
				spans = append(spans, scanUntil(text, offset, whitespace+`"'\`))
				offset = spans[len(spans)-1].end
			} else if c == '\\' && offset+1 < len(text) && text[offset+1] == 'n' {
				offset += len(`\n`)
			} else {
				offset++
			}
			continue
		}
		if strings.HasPrefix(text[offset:], pemStart) {
			body, isPrivateKey := findPEMBody(text, offset)
			if isPrivateKey {
				spans = append(spans, body)
			}
			offset = max(body.end, offset+len(pemStart))
			continue
		}
		run, plain := span{offset, offset}, true
		for ; run.end < len(text) && isTokenByte(text[run.end]); run.end++ {
			c := text[run.end]
			plain = plain && (isLower(c) || !isAlphanumeric(c))
		}
		offset = run.end
		if !plain && run.size() >= minTokenLength {
			spans = append(spans, findSecretsInRun(text, run)...)
		}
	}
	return spans
}

const pemStart, pemEnd, pemDashes = "-----BEGIN ", "-----END ", "-----"

// findPEMBody returns the span between a PEM block's BEGIN and END lines. A truncated private key extends to the end of
// text.
func findPEMBody(text string, start int) (body span, isPrivateKey bool) {
	label, _, labelled := strings.Cut(text[start+len(pemStart):min(len(text), start+80)], pemDashes)
	if !labelled {
		return span{}, false
	}
	body.start = start + len(pemStart) + len(label) + len(pemDashes)
	isPrivateKey = strings.Contains(label, "PRIVATE") || strings.Contains(label, "Static key")
	size := strings.Index(text[body.start:], pemEnd)
	switch {
	case size < 0 && !isPrivateKey:
		return span{}, false
	case size < 0:
		size = len(text) - body.start
	}
	content := text[body.start : body.start+size]
	trimmed := strings.TrimLeft(content, whitespace)
	body.start += len(content) - len(trimmed)
	body.end = body.start + len(strings.TrimRight(trimmed, whitespace))
	// A short body is a placeholder, as in a chart's comment.
	return body, isPrivateKey && body.size() >= minTokenLength
}

func findSecretsInRun(text string, run span) []span {
	token := strings.TrimRight(text[run.start:run.end], ".")
	run.end = run.start + len(token)
	paddedSpan := span{run.start, len(text) - len(strings.TrimLeft(text[run.end:], "="))}
	if hasAnyPrefix(token, tokenPrefixes) && len(token) >= 20 &&
		(hasRandomPart(token) || slices.ContainsFunc(splitAlphanumeric(token), isLongHex)) {
		return []span{paddedSpan}
	}
	if !isRandom(token) || isPublicRun(text, run) {
		return nil
	}
	decoded, err := base64.RawStdEncoding.DecodeString(token)
	if err == nil && len(decoded) > 100 && utf8.Valid(decoded) {
		// Mask an encoded file, such as a certificate, only if its content contains a secret.
		if len(findSecretsByPattern(string(decoded), true)) == 0 {
			return nil
		}
	}
	if !strings.HasSuffix(text[:run.start], ":") || !strings.HasPrefix(token, "//") {
		return []span{paddedSpan}
	}
	// Keep the host of a URL.
	if slash := strings.IndexByte(token[len("//"):], '/'); slash >= 0 && isRandom(token[len("//")+slash:]) {
		return []span{{run.start + len("//") + slash + 1, paddedSpan.end}}
	}
	return nil
}

var (
	// publicKeyWords are the last words of keys whose values look random but are not secret.
	publicKeyWords = newWordSet(
		"checksum digest hash sha md commit revision fingerprint etag image tag version uid id integrity arn",
	)
	// publicMarkers precede a public high-entropy value, and publicPrefixes start one: a digest, a public key or an
	// image.
	publicMarkers = []string{
		"@", "sha1:", "sha256:", "sha384:", "sha512:", "SHA256:", "base64,", "ssh-rsa ", "ssh-ed25519 ", "ssh-dss ",
		"nistp256 ", "nistp384 ", "nistp521 ",
	}
	publicPrefixes = []string{"sha256-", "sha384-", "sha512-", "iVBORw0KGgo", "age1"}
)

// isPublicRun reports whether the text before run identifies it as a digest, an ID, a name or a public key.
func isPublicRun(text string, run span) bool {
	before, token := text[max(0, run.start-200):run.start], text[run.start:run.end]
	if hasAnyPrefix(token, publicPrefixes) ||
		slices.ContainsFunc(publicMarkers, func(marker string) bool { return strings.HasSuffix(before, marker) }) {
		return true
	}
	line := before[strings.LastIndexByte(before, '\n')+1:]
	f, isField := parseField(line + " ")
	// A key applies only to the first word of its value.
	return isField && !strings.ContainsAny(line[min(f.value, len(line)):], whitespace) && isPublicField(f.key, token)
}

// isPublicField reports whether key identifies its random-looking value as public.
func isPublicField(key, value string) bool {
	_, word := cutLastWord(key)
	isName := strings.HasSuffix(word, "name") && value == strings.ToLower(value)
	return classifyKey(key) <= neutral && (publicKeyWords[word] || isName || strings.HasPrefix(key, "checksum/"))
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
