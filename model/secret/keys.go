package secret

import (
	"path"
	"slices"
	"strings"
)

// sensitivity is how strongly the name of a key, a flag or a variable implies that its value is a secret.
type sensitivity int

const (
	// reference keys, such as passwordFile, describe a secret's location or handling.
	reference sensitivity = iota - 1
	neutral
	// weak keys, such as key and auth, contain a secret only if the value looks random.
	weak
	// userinfo keys, such as basicAuth, are weak keys that can also contain user:password.
	userinfo
	// ambiguous keys, such as tlsKey and adminSecret, contain a secret unless the value looks like an object or key
	// name.
	ambiguous
	strong
)

func newWordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Keys are classified by their last words, so dbPassword, DB_PASSWORD and db-password are equivalent.
var (
	// strongSuffixes also match as the suffix of a longer word, as in PGPASSWORD.
	strongSuffixes = strings.Fields(`password passwords passwd passphrase passcode pwd token tokens credential
		credentials apikey apikeys accesskey secretkey privatekey licensekey authkey clientsecret requirepass
		masterauth bindpw rootpw authorization dockerconfigjson connectionstring keytab`)
	strongWords = newWordSet("pass pw creds dsn salt salts pepper psk")
	weakWords   = newWordSet("cookie seed signature sig pin license licence webhook jwt bearer session keybase")
	// userinfoWords are the last words of keys that can contain user:password.
	userinfoWords = newWordSet("auth basicauth authentication userinfo userpass login")
	// encodingWords describe a value's encoding, so the preceding word determines the sensitivity.
	encodingWords = newWordSet("value data b base content plain plaintext hash hashed json pem raw hex override")

	referenceWords = newWordSet(`name names namespace ref refs file files filename path dir enabled length policy
		type kind mode annotations labels mtime ttl expiry expiration seconds duration timeout interval format
		method algorithm encoding encryption provider source store class selector endpoint uri audience issuer field
		attribute claim mount volume size count limit version prefix suffix query pattern description`)
	referencePairs = newWordSet("proxy-pass account-token num-tokens max-tokens remove-keys")
	// One of secretKeyQualifiers before SecretKey makes the value the name of a key in a Secret.
	secretKeyQualifiers = newWordSet("password token user username id account cert ca")
	// These words before "key" or "secret" mark the value as a credential or as a name.
	credentialKeyQualifiers = newWordSet(
		"api access secret private license encryption signing master auth account shared routing service integration " +
			"app client session admin",
	)
	nameKeyQualifiers = newWordSet(`topology label annotation public partition sort cache config map values
		field primary foreign password token user username cert certificate crt ca selector taint toleration
		affinity index metadata id url host hash group message time log name secrets tag`)
	credentialSecretQualifiers = newWordSet(
		"client shared app api jwt webhook session cookie signing hmac consumer key auth oauth",
	)
	nameSecretQualifiers = newWordSet(
		"pull tls cert certs certificate ca from create use extra mount password env external",
	)

	// nameWords appear in the names of Secrets and of their keys.
	nameWords = newWordSet("secret secrets tls cert certs credentials password token key keys user username auth")
)

// cutLastWord splits the last word from key, at a separator or a change of case. word is lowercase.
func cutLastWord(key string) (rest, word string) {
	end := len(key)
	for end > 0 && !isLetter(key[end-1]) {
		end--
	}
	start := end
	for start > 0 && isLower(key[start-1]) {
		start--
	}
	if start == end {
		for start > 0 && isUpper(key[start-1]) {
			start--
		}
	} else if start > 0 && isUpper(key[start-1]) {
		start--
	}
	return key[:start], strings.ToLower(key[start:end])
}

func classifyKey(key string) sensitivity {
	rest, word := cutLastWord(key)
	if word == "" {
		return neutral
	}
	found := classifyWords(rest, word)
	if found > neutral && (strings.Contains(strings.ToLower(key), "existing") || strings.HasPrefix(key, "checksum/")) {
		return reference
	}
	return found
}

func classifyWords(rest, word string) sensitivity {
	before, previous := cutLastWord(rest)
	_, first := cutLastWord(before)
	switch {
	case referenceWords[word], referencePairs[previous+"-"+word],
		word == "key" && previous == "secret" && secretKeyQualifiers[first]:
		return reference
	case word == "base" && previous == "key", word == "string" && previous == "connection",
		word == "cookie" && previous == "erlang", strongWords[word],
		slices.ContainsFunc(strongSuffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) }):
		return strong
	case word == "key" || word == "keys":
		return classifyQualifier(previous, credentialKeyQualifiers, nameKeyQualifiers, weak)
	case strings.HasSuffix(word, "secret") || word == "secrets":
		return classifyQualifier(previous, credentialSecretQualifiers, nameSecretQualifiers, ambiguous)
	case userinfoWords[word]:
		return userinfo
	case weakWords[word], word == "url" && (previous == "webhook" || previous == "hook"):
		return weak
	case previous == "":
		return neutral
	}
	// The significant word can precede the last one, as in DB_PASSWORD_PROD.
	switch earlierSensitivity := classifyWords(before, previous); {
	case encodingWords[word] || earlierSensitivity <= neutral:
		return max(earlierSensitivity, neutral)
	default:
		return weak
	}
}

func classifyQualifier(previous string, credential, name map[string]bool, defaultSensitivity sensitivity) sensitivity {
	switch {
	case previous == "":
		return defaultSensitivity
	case credential[previous]:
		return strong
	case name[previous]:
		return min(defaultSensitivity, weak)
	default:
		return ambiguous
	}
}

// impliesSecret reports whether value is a secret under a key of this sensitivity.
func (s sensitivity) impliesSecret(value string) bool {
	switch {
	case s <= neutral || isPlaceholder(value):
		return false
	case s == strong:
		return !isPath(value)
	case s == ambiguous:
		return !isSetting(value) && !isNameLike(value)
	default:
		return hasRandomPart(value) || isLongHex(value) || (s == userinfo && findUserinfoPassword(value) != "")
	}
}

// findUserinfoPassword returns the password of a value of the form user:password, or "". It rejects host:port and URLs.
func findUserinfoPassword(value string) string {
	user, password, _ := strings.Cut(value, ":")
	if user == "" || strings.ContainsAny(value, whitespace) || strings.HasPrefix(password, "//") {
		return ""
	}
	if port, _, _ := strings.Cut(password, "/"); isSetting(port) || isPlaceholder(password) {
		return ""
	}
	return password
}

// isNameLike reports whether value looks like the name of a Secret, a Secret key, a file or a label.
func isNameLike(value string) bool {
	if hasRandomPart(value) || strings.ContainsAny(value, whitespace) {
		return false
	}
	return strings.Contains(value, "/") || len(path.Ext(value)) > 1 ||
		slices.ContainsFunc(splitAlphanumeric(value), func(part string) bool {
			return nameWords[strings.ToLower(part)]
		})
}

// IsSensitiveField reports whether value is a secret under the given field or variable name.
func IsSensitiveField(name, value string) bool { return classifyKey(name).impliesSecret(value) }
