package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"hrtop/model"
	"hrtop/model/proptest"
	"hrtop/model/record"
	"hrtop/model/values"
)

func buildMasker(inline string, sources ...values.Source) *Masker {
	return NewMaskerBuilder(nil, values.Compose([]byte(inline), sources), "postgres").Build()
}

var secretRef = model.ValuesRef{Kind: "Secret"}

var tagPattern = regexp.MustCompile(`\(hidden:\w+\)`)

func normalizeTags(text string) string { return tagPattern.ReplaceAllString(text, "X") }

func maskValues(t *testing.T, masker *Masker, source string) string {
	t.Helper()
	var tree values.Tree
	if err := yaml.Unmarshal([]byte(source), &tree); err != nil {
		t.Fatal(err)
	}
	masked, err := json.Marshal(masker.MaskValues(tree))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(normalizeTags(string(masked)), `"`, "")
}

func encodeBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestMaskText_HidesEveryEncoding(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`Q[!-~é]{6,30}7`).Draw(t, "password")
		passwordJSON, _ := json.Marshal(password)
		masker := buildMasker(`{"password":` + string(passwordJSON) + `}`)
		user := rapid.StringMatching(`[a-z]{0,5}`).Draw(t, "user")
		quoted := strconv.Quote(password)
		for _, encoding := range []string{
			password, quoted[1 : len(quoted)-1], string(passwordJSON[1 : len(passwordJSON)-1]),
			url.QueryEscape(password),
			encodeBase64(password), encodeBase64(user + password + user),
			encodeBase64(`{"auth":"` + encodeBase64(user+":"+password) + `"}`),
		} {
			if actual := masker.MaskText("it was " + encoding + " then"); actual != "it was [hidden] then" {
				t.Fatalf("encoding %s: masked text = %s", encoding, actual)
			}
		}
	})
}

func TestMaskText_HidesOnlySecrets(t *testing.T) {
	masker := buildMasker(`{"password":"postgres","token":"abcd","secret":"true","passphrase":"correct horse battery",
		"privateKey":"-----BEGIN KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC\n-----END KEY-----",
		"existingSecret":"db-login"}`)
	for text, expected := range map[string]string{
		"postgres is true for db-login and abcde":   "postgres is true for db-login and abcde",
		`bad value "abcd"`:                          `bad value "[hidden]"`,
		"a: correct horse\n    battery":             "a: [hidden]",
		"line hkiG9w0BAQEFAASC is bad":              "line [hidden] is bad",
		"dial amqp://app:s3cr@t@mq:5672/ failed":    "dial amqp://app:[hidden]@mq:5672/ failed",
		`--db-password=xyz {"apiKey": "q\"r"} a=b`:  `--db-password=[hidden] {"apiKey": "[hidden]"} a=b`,
		"failed to get secret: not found, token: 3": "failed to get secret: not found, token: 3",
	} {
		if actual := masker.MaskText(text); actual != expected {
			t.Errorf("MaskText = %q, expected %q", actual, expected)
		}
	}
}

func TestMaskValues_HidesBySensitiveKey(t *testing.T) {
	for _, testCase := range []struct{ source, expected string }{
		{
			`{DB_PASS: a, bypass: b, adminPassword: 1234, usePassword: true, token: ""}`,
			`{DB_PASS:X,adminPassword:X,bypass:b,token:,usePassword:true}`,
		},
		{
			`{existingSecret: a, secretName: b, imagePullSecrets: [c], passwordKey: d}`,
			`{existingSecret:a,imagePullSecrets:[c],passwordKey:d,secretName:b}`,
		},
		{
			`{env: [{name: API_TOKEN, value: a}, {name: MODE, value: b}]}`,
			`{env:[{name:API_TOKEN,value:X},{name:MODE,value:b}]}`,
		},
		{`{secrets: {stripe: a}, secret: {name: b, key: c}}`, `{secret:{key:c,name:b},secrets:{stripe:X}}`},
		{
			`{extra: [{kind: Secret, data: {a: b}}], ini: "user = a\npassword = b"}`,
			`{extra:[{data:{a:X},kind:Secret}],ini:user = a\npassword = X}`,
		},
	} {
		if actual := maskValues(t, buildMasker(""), testCase.source); actual != testCase.expected {
			t.Errorf("masked values = %s, expected %s", actual, testCase.expected)
		}
	}
}

func TestMaskValues_HidesSecretPathsInEveryRevision(t *testing.T) {
	file, target := model.ValuesRef{Kind: "Secret"}, model.ValuesRef{Kind: "Secret", TargetPath: "host"}
	for name, test := range map[string]struct {
		source   values.Source
		expected string
	}{
		"changed since": {values.Source{ValuesRef: file, Data: "host: new"}, "{gone:X,host:X,port:1,tag:old}"},
		"unreadable":    {values.Source{ValuesRef: file, ReadError: "forbidden"}, "{gone:X,host:X,port:1,tag:X}"},
		"deleted":       {values.Source{ValuesRef: file, Absent: true}, "{gone:X,host:X,port:1,tag:X}"},
		"unreadable, one key": {
			values.Source{ValuesRef: target, ReadError: "forbidden"}, "{gone:old,host:X,port:1,tag:old}",
		},
	} {
		actual := maskValues(
			t, buildMasker(`{"port":1,"tag":"new"}`, test.source), "{host: old, gone: old, port: 1, tag: old}",
		)
		if actual != test.expected {
			t.Errorf("%s: masked values = %s, expected %s", name, actual, test.expected)
		}
	}
}

func TestMaskDocument_HidesSecretDataAndFields(t *testing.T) {
	for _, testCase := range []struct{ source, expected string }{
		{
			"kind: Secret\ndata: {a: Yg==}\nstringData:\n  c: |\n    d\n    e\n",
			"kind: Secret\ndata: {a: 'X'}\nstringData:\n  c: X\n",
		},
		{"kind: Secret\ndata: [oops\n", "# This may be a Secret and does not parse: X\n"},
		{
			"env:\n- name: DB_PASSWORD\n  value: \"a\"\n- name: MODE\n  value: b\n- value: c\n  name: TOKEN\n",
			"env:\n- name: DB_PASSWORD\n  value: \"X\"\n- name: MODE\n  value: b\n- value: X\n  name: TOKEN\n",
		},
		{
			"token: |\n  a\n  b\nsecret:\n  secretName: c\npassword: ${FROM_ENV}\n",
			"token: |\n  X\nsecret:\n  secretName: c\npassword: ${FROM_ENV}\n",
		},
	} {
		actual := normalizeTags(buildMasker("").MaskDocument(record.SplitManifest(testCase.source, "")[0]))
		if actual != testCase.expected {
			t.Errorf("masked document:\n%sexpected:\n%s", actual, testCase.expected)
		}
	}
}

func TestMaskConfig_TagsDifferByValue(t *testing.T) {
	masker := buildMasker("")
	a, b := masker.MaskConfig("password: a"), masker.MaskConfig("password: b")
	if a == b || a != masker.MaskConfig("password: a") {
		t.Errorf("tags = %q and %q, expected distinct and stable tags", a, b)
	}
}

func TestNewMaskerBuilder_KeepsPreviousSecrets(t *testing.T) {
	actual := NewMaskerBuilder(buildMasker(`{"token":"earlier-token"}`), nil).Build().MaskText("earlier-token")
	if actual != HiddenPlaceholder {
		t.Errorf("MaskText = %q, expected %q", actual, HiddenPlaceholder)
	}
}

func FuzzMasker(f *testing.F) {
	f.Add("kind: Secret\ndata:\n  a: &b c\n- name: token\n  value: 'x\npassword=\"\\ a://b:c@d \"token\":\"")
	f.Fuzz(func(t *testing.T, text string) {
		const password = "Zq8-planted-Zq8"
		masker := buildMasker(`{"password":"`+password+`"}`, values.Source{Kind: "Secret", Data: text})
		for _, document := range record.SplitManifest(text+password+text, "") {
			actual := masker.MaskDocument(document) + masker.MaskText(document.Text)
			if strings.Contains(actual, password) {
				t.Errorf("masked output %q contains the password", actual)
			}
		}
	})
}
