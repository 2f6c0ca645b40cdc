// Package secrettest generates Helm values that contain many credentials, for leak tests.
package secrettest

import (
	_ "embed"
	"encoding/base64"
	"math/rand/v2"
	"strconv"
	"strings"
	"text/template"
)

//go:embed values.yaml.tmpl
var valuesTemplate string

// Values is a values file and the credentials in it.
type Values struct {
	YAML        string
	Credentials []string

	random *rand.Rand
}

const (
	digits       = "0123456789"
	hexDigits    = digits + "abcdef"
	alphanumeric = hexDigits + "ghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var words = strings.Fields(
	"amber basket candle dolphin ember falcon garden harbour island jasper kettle lantern meadow nutmeg orchard " +
		"pepper quarry raven saddle timber",
)

// New renders the values template. Each seed generates different credentials at the same keys.
func New(seed uint64) *Values {
	v := &Values{random: rand.New(rand.NewPCG(seed, 0))}
	parsed := template.Must(template.New("").Funcs(template.FuncMap{
		"phrase": v.generatePassphrase,
		"random": func(size int) string { return v.generateCredential(alphanumeric, size) },
		"hex":    func(size int) string { return "f" + v.generateCredential(hexDigits, size-1) },
		"digits": func(size int) string { return "1" + v.generateCredential(digits, size-1) },
		"token":  func(prefix string, size int) string { return prefix + v.generateCredential(alphanumeric, size) },
		"uuid": func() string {
			return v.generateString(hexDigits, 8) + "-0000-4000-8000-" + v.generateCredential(hexDigits, 12)
		},
		"jwt": func() string {
			return "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJzaG9wIn0." + v.generateCredential(alphanumeric, 43)
		},
		"pem": func(label string) string { return strconv.Quote(v.generatePEM(label)) },
		"encodedPEM": func() string {
			encoded := base64.StdEncoding.EncodeToString([]byte(v.generatePEM("PRIVATE KEY")))
			v.Credentials[len(v.Credentials)-1] = encoded[60:100]
			return encoded
		},
	}).Parse(valuesTemplate))
	var text strings.Builder
	if err := parsed.Execute(&text, nil); err != nil {
		panic(err)
	}
	v.YAML = text.String()
	return v
}

func (v *Values) generateString(alphabet string, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = alphabet[v.random.IntN(len(alphabet))]
	}
	return string(text)
}

func (v *Values) generateCredential(alphabet string, size int) string {
	return v.recordCredential(v.generateString(alphabet, size))
}

func (v *Values) recordCredential(credential string) string {
	v.Credentials = append(v.Credentials, credential)
	return credential
}

func (v *Values) generatePassphrase() string {
	return v.recordCredential(words[v.random.IntN(len(words))] + "-" + v.generateString(digits, 6))
}

func (v *Values) generatePEM(label string) string {
	return "-----BEGIN " + label + "-----\n" + v.generateCredential(alphanumeric, 64) + "\n" +
		v.generateString(alphanumeric, 24) + "\n-----END " + label + "-----\n"
}

// FindLeaks returns the credentials whose prefix or suffix occurs in text, which also detects one that is wrapped
// across lines.
func (v *Values) FindLeaks(text string) (found []string) {
	const affixLength = 12
	for _, credential := range v.Credentials {
		size := min(affixLength, len(credential))
		if strings.Contains(text, credential[:size]) || strings.Contains(text, credential[len(credential)-size:]) {
			found = append(found, credential)
		}
	}
	return found
}
