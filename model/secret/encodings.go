package secret

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// minLikelySecretSize is the minimum length for a likely secret to be masked everywhere.
	minLikelySecretSize = 6
	// A secret longer than maxWholeSize is stored only line by line, to limit the memory of each release's Masker.
	maxWholeSize = 512
	// maxDigestedSize is the maximum length of a secret whose digests are also masked, since a short secret can be
	// brute-forced from a digest.
	maxDigestedSize = 40
)

// addPatternMatches adds the secrets that patterns detect in text.
func (b *MaskerBuilder) addPatternMatches(text string, level secrecy) {
	for _, found := range append(findInlineSecrets(text), findFieldSecrets(text)...) {
		b.addLines(text[found.start:found.end], level)
	}
}

func (b *MaskerBuilder) addValue(value string, level secrecy) {
	b.addPatternMatches(value, certain)
	if level == public {
		return
	}
	b.addLines(value, level)
	if level == certain {
		b.addEncodings(findUserinfoPassword(value), likely)
	}
	// Some charts accept a secret in base64 and render it decoded.
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && len(decoded) >= minSubstringSize &&
		utf8.Valid(decoded) {
		b.addLines(string(decoded), likely)
	}
}

// addLines adds a secret and, if it has several lines, each line that is not a short setting.
func (b *MaskerBuilder) addLines(value string, level secrecy) {
	value = strings.Trim(value, whitespace)
	isFile := strings.Contains(value, "\n")
	if !isFile || len(value) <= maxWholeSize {
		b.addEncodings(value, level)
	}
	if !isFile {
		return
	}
	for line := range strings.Lines(value) {
		line = strings.Trim(line, whitespace)
		setting := line
		if f, ok := parseField(line); ok {
			setting = line[f.value:]
		}
		if len(setting) >= minSubstringSize && !strings.HasSuffix(line, ":") && !strings.HasPrefix(line, "-----") {
			b.addEncodings(line, likely)
		}
	}
}

var htmlSafeJSON = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)

// addEncodings adds value in each of its escaped and encoded forms.
func (b *MaskerBuilder) addEncodings(value string, level secrecy) {
	if len(value) < prefixSize || level == likely && (len(value) < minLikelySecretSize || isSetting(value)) ||
		isPlaceholder(value) {
		return
	}
	if isWord(value) && (level == likely || !strings.ContainsAny(value, "0123456789")) {
		// Masking a dictionary word everywhere makes the text unreadable and reveals the word, so mask only its base64
		// encoding.
		if encoded := base64.RawStdEncoding.EncodeToString([]byte(value)); level == certain {
			b.strings[encoded] = true
		}
		return
	}
	encodings := []string{value}
	if len(value) <= maxWholeSize {
		escaped := escapeString(value)
		encodings = append(encodings, escaped, escapeString(escaped), htmlSafeJSON.Replace(escaped),
			strings.ReplaceAll(value, "'", "''"), url.QueryEscape(value), url.PathEscape(value))
	}
	if len(value) <= maxDigestedSize && !strings.ContainsAny(value, whitespace) {
		encodings = append(encodings, listHexEncodings(value)...)
	}
	for _, encoding := range encodings {
		if !b.strings[encoding] {
			// Clone, so that the masker does not retain the whole manifest.
			b.strings[strings.Clone(encoding)] = true
		}
	}
}

// listHexEncodings returns value in hexadecimal, and its unsalted digests.
func listHexEncodings(value string) []string {
	data := []byte(value)
	return []string{
		fmt.Sprintf("%x", data), fmt.Sprintf("%X", data),
		fmt.Sprintf("%x", sha256.Sum256(data)), fmt.Sprintf("%x", sha1.Sum(data)), fmt.Sprintf("%x", md5.Sum(data)),
	}
}

func escapeString(value string) string {
	quoted := strconv.Quote(value)
	return quoted[1 : len(quoted)-1]
}
