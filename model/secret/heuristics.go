package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// commonBigrams lists, for each letter, the letters that follow it in English and in software names. A random string is
// likely to contain other bigrams.
var commonBigrams = [26]string{
	"abcdefghijklmnopqrstuvwxyz", "abdehijlmorstuy", "acehiklmoqrstuy", "abdeghijlmnoprsuvwy",
	"abcdefghijklmnopqrstuvwxyz", "aefiklorstuy",
	"aeghilmnorstuy", "abeilmnorstuwy", "abcdefgjklmnopqrstuvxz", "aeiosu", "aefgilnosuy", "abcdefghiklmoprstuvwy",
	"abeilmnopqsuy",
	"abcdefghijklmnopqrstuvxyz", "abcdefghijklmnopqrstuvwxyz", "adeghilmoprstuy", "lu", "abcdefghiklmnoprstuvwy",
	"abcdefhiklmnopqstuwy",
	"abcdefghilmnoprstuwy", "abcdefgilmnoprstxz", "aeiouy", "adehilnors", "aceipty", "abcdeilmnoprstwz", "aeiouyz",
}

// isPronounceable reports whether letters consists of common bigrams and contains enough vowels.
func isPronounceable(letters string) bool {
	vowelCount := 0
	for i := range len(letters) {
		letter := letters[i] | 0x20
		if strings.IndexByte("aeiouy", letter) >= 0 {
			vowelCount++
		}
		if i > 0 && strings.IndexByte(commonBigrams[letters[i-1]|0x20-'a'], letter) < 0 {
			return false
		}
	}
	return vowelCount*6 >= len(letters)
}

// maxWordLength is the length above which letters are treated as a passphrase rather than one word.
const maxWordLength = 14

// isWord reports whether text is one word, optionally capitalized or followed by a short number, as in Postgres15.
func isWord(text string) bool {
	letters := strings.TrimRight(text, "0123456789")
	if letters == "" || len(letters) > maxWordLength || len(text)-len(letters) > 2 ||
		strings.ContainsFunc(letters, func(r rune) bool { return r > 127 || !isLetter(byte(r)) }) {
		return false
	}
	return (letters[1:] == strings.ToLower(letters[1:]) || letters == strings.ToUpper(letters)) &&
		isPronounceable(letters)
}

var settingPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^(-?\d{1,5}(\.\d+)?([a-zA-Z%]{1,2})?|(\d{1,4}[hms]){2,3}|v?\d+(\.\d+){1,3}([-+][\w.-]{1,30})?)$`,
	)
})

// isSetting reports whether a value is a small number, a quantity, a duration, a version or an IP address.
func isSetting(value string) bool { return len(value) < 50 && settingPattern().MatchString(value) }

// isCommonValue reports whether value is too short or too common to be classified as a secret without other evidence.
func isCommonValue(value string) bool {
	return len(value) < minLikelySecretSize || isWord(value) || isSetting(value)
}

// splitAlphanumeric returns the runs of letters and digits in a text.
func splitAlphanumeric(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r > 127 || !isAlphanumeric(byte(r)) })
}

// characterProfile describes the character classes of one alphanumeric run.
type characterProfile struct {
	lower, upper, digits, hex bool
	// wordLetterCount counts the letters in pronounceable words of at least minWordLength. Each capital starts a word.
	wordLetterCount int
}

func (m characterProfile) isHexID() bool { return m.hex && (!m.lower || !m.upper) }

func profileCharacters(part string, minWordLength int) characterProfile {
	m := characterProfile{hex: true}
	for start, end := 0, 0; start < len(part); start = end {
		end = start + 1
		if !isLetter(part[start]) {
			m.digits = true
			continue
		}
		if end < len(part) && isUpper(part[start]) && isUpper(part[end]) {
			for end < len(part) && isUpper(part[end]) && (end+1 == len(part) || !isLower(part[end+1])) {
				end++
			}
		} else {
			for end < len(part) && isLower(part[end]) {
				end++
			}
		}
		for _, letter := range []byte(part[start:end]) {
			m.lower = m.lower || isLower(letter)
			m.upper = m.upper || isUpper(letter)
			m.hex = m.hex && letter|0x20 <= 'f'
		}
		if end-start >= minWordLength && isPronounceable(part[start:end]) {
			m.wordLetterCount += end - start
		}
	}
	return m
}

// hasRandomPart reports whether value has a part that is not words, a number or a hexadecimal ID.
func hasRandomPart(value string) bool {
	return slices.ContainsFunc(splitAlphanumeric(value), func(part string) bool {
		m := profileCharacters(part, 3)
		isMixed := m.digits || (m.lower && m.upper)
		return len(part) >= 6 && !m.isHexID() && m.wordLetterCount*2 < len(part) && (isMixed || len(part) >= 12)
	})
}

// isLongHex reports whether a value is 16 or more hex digits, with or without a UUID's dashes.
func isLongHex(value string) bool {
	digits := strings.ReplaceAll(value, "-", "")
	return len(digits) >= 16 && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

// isRandom reports whether a run of base64 characters is too irregular to consist of names, words and IDs.
func isRandom(run string) bool {
	mixedCount, wordLetterCount, hasDigits := 0, 0, false
	for _, part := range splitAlphanumeric(run) {
		switch m := profileCharacters(part, 4); {
		case m.isHexID():
			// A Git hash has 40 digits, a SHA-256 digest 64, and an abbreviation of either fewer than 24.
			if len(part) >= 24 && len(part) != 40 && len(part) != 64 && (m.lower || m.upper) {
				return true
			}
		case m.lower && m.upper:
			// In a name such as rfc3645Enabled, the digits are contiguous.
			number := strings.TrimFunc(part, unicode.IsLetter)
			if len(number) < 3 || strings.ContainsFunc(number, unicode.IsLetter) {
				number = ""
			}
			mixedCount = mixedCount + len(part)
			wordLetterCount = wordLetterCount + m.wordLetterCount + len(number)
			hasDigits = hasDigits || m.digits
		case m.digits && m.wordLetterCount*2 < len(part) && (len(part) >= 20 || (m.upper && len(part) >= 16)):
			// The suffixes that Kubernetes generates are shorter.
			return true
		}
	}
	return (hasDigits && mixedCount >= 12 && wordLetterCount*5 < mixedCount*3) ||
		(mixedCount >= 20 && wordLetterCount*3 < mixedCount)
}

func isWhitespace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
func isLower(c byte) bool      { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool      { return c >= 'A' && c <= 'Z' }
func isLetter(c byte) bool     { return isLower(c | 0x20) }

func isAlphanumeric(c byte) bool { return isLetter(c) || c >= '0' && c <= '9' }

func isBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' }
