package secret

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/proptest"
	"hrtop/model/values"
)

// testPassword is a password that no format heuristic recognizes.
const testPassword = "Autumn-harbour-2026"

func TestMasker_HidesPasswordWithAnyFirstCharacter(t *testing.T) {
	assertHidden := func(t rapid.TB, password string) {
		encoded, _ := json.Marshal(password)
		masker := buildMasker(`{"password":` + string(encoded) + `}`)
		for output, text := range map[string]string{
			"values":   values.FormatLeaf(buildMasker("").MaskValues(values.Tree{"password": password})["password"]),
			"manifest": buildMasker("").MaskConfig("password: '" + strings.ReplaceAll(password, "'", "''") + "'"),
			"message":  masker.MaskText("no login as " + password + " today"),
		} {
			if strings.Contains(text, password[1:]) {
				t.Fatalf("%s contains the password %q: %s", output, password, text)
			}
		}
	}
	prefixes := []string{"${", "$(", "$__", "{{", "(hidden:", "/a/", "--"}
	for character := '!'; character <= '~'; character++ {
		prefixes = append(prefixes, string(character))
	}
	for _, prefix := range prefixes {
		assertHidden(t, prefix+testPassword)
		assertHidden(t, prefix+"uperSecret")
		if strings.ContainsAny(prefix, `"'`) {
			continue
		}
		for _, format := range []string{"password=%s", "password: %s", "x --password %s", "admin password: %s"} {
			actual := buildMasker("").MaskConfig(fmt.Sprintf(format, prefix+testPassword))
			if strings.Contains(actual, testPassword) {
				t.Errorf("MaskConfig = %q, expected no password", actual)
			}
		}
	}
	assertHidden(t, "<"+testPassword+">")
	assertHidden(t, "`"+testPassword+"`")
	proptest.Check(t, func(t *rapid.T) {
		assertHidden(t, rapid.StringMatching("[$`{<(/][!-~]{11,24}").Draw(t, "password"))
	})
}

func TestMaskText_HidesCredentialInKnownFormats(t *testing.T) {
	for _, format := range []string{
		`config {'user': 'app', 'password': '%s'}`, `'password': '%s'`, "generated admin password: %s",
		"\x1b[36mpassword\x1b[0m=%s", "\x1b[1mpassword=\x1b[0m%s", `\u001b[1mpassword\u001b[0m=%s`,
		"mysql -uroot -p%s shop", "/usr/bin/mysqldump -h db \\\n  -p'%s'", "redis-cli -h cache -a %s ping",
		`redis-cli -a "%s" ping`, `["redis-cli", "-a", "%s"]`, "- redis-cli\n- -a\n- %s\n", "- -p%s\n",
		"[mysql, -p%s]", `curl -H "Authorization: token %s" api`, "Authorization: token %s",
		"{basicAuth: %s}", "https://blob.example.com/c?sv=2024&sig=%s&se=1", "sig=%s",
		"machine git.example.com login ci password %s", "db.example.com:5432:shop:app:%s", "*:*:*:app:%s",
		"yaml: unknown anchor '%s' referenced", "password=%s&user=app",
	} {
		for _, password := range []string{testPassword, "Autumn&harbour;26"} {
			if strings.Contains(format, "basicAuth") {
				password = "admin:" + password
			}
			text := fmt.Sprintf(format, password)
			if actual, expected := buildMasker(
				"",
			).MaskText(text),
				fmt.Sprintf(
					format,
					HiddenPlaceholder,
				); actual != expected {
				t.Errorf("MaskText = %q, expected %q", actual, expected)
			}
			if actual := buildMasker("").MaskConfig(text); strings.Contains(actual, "harbour") {
				t.Errorf("MaskConfig = %q, expected no password", actual)
			}
		}
	}
}

func TestMaskValues_HidesCredentialInCommandsAndUserinfo(t *testing.T) {
	for source, expected := range map[string]string{
		`{command: [mysql, -uroot, -ptulip]}`:         `{command:[mysql,-uroot,X]}`,
		`{command: [redis-cli], args: [-a, a, ping]}`: `{args:[-a,X,ping],command:[redis-cli]}`,
		`{args: [-p` + testPassword + `, -port=80]}`:  `{args:[X,-port=80]}`,
		`{basicAuth: "admin:tulip", auth: "sso:443"}`: `{auth:sso:443,basicAuth:X}`,
	} {
		if actual := maskValues(t, buildMasker(""), source); actual != expected {
			t.Errorf("masked values = %s, expected %s", actual, expected)
		}
	}
	if actual := buildMasker(
		`{"basicAuth":"admin:` + testPassword + `"}`,
	).MaskText(testPassword); actual != HiddenPlaceholder {
		t.Errorf("MaskText = %q, expected %q", actual, HiddenPlaceholder)
	}
}

func TestMaskText_KeepsSimilarTextReadable(t *testing.T) {
	for _, text := range []string{
		"failed to get token: connection refused", "getting credentials: exec: executable aws not found",
		"spec.password: Required value", "- at '/auth/password': got number, want string",
		"failed to load credentials: NoCredentialProviders: no valid providers", "authorization: token expired",
		"cannot read credentials: flux-system/git-auth", "invalid password: doesn't match",
		"mysql -uroot -p shop", `mysql -p"$MYSQL_ROOT_PASSWORD"`, "redis-cli -a $REDIS_PASSWORD ping",
		"redis-cli ping; ls -a templates", "mysql -e x\nmkdir -pv data", "- -port=8080", "- -p8080:80",
		"PASSWORD=$(cat /run/secrets/db) start", "PASSWORD=`cat /run/secrets/db` start", "password={{ .Values.x }}",
		"--password=$(DB_PASSWORD)", "--password --verbose", "password=<your-password>", "token==\"\"",
		"2001:1234:ab:cd:1", "arn:aws:iam::123456789012:role/app", "main.go:1234:5: error", "sig=15",
		"the login with password failed",
	} {
		if actual := buildMasker("").MaskText(text); actual != text {
			t.Errorf("MaskText(%q) = %q, expected no change", text, actual)
		}
	}
}

func TestMaskConfig_HidesDigestsAndWrappedBase64(t *testing.T) {
	masker := buildMasker(`{"password":"` + testPassword + `"}`)
	encoded := encodeBase64(strings.Repeat("setting = 1\n", 4) + testPassword + strings.Repeat("\nsetting = 1", 6))
	for text, expected := range map[string]string{
		fmt.Sprintf("id: %x", testPassword):                                  "id: X",
		fmt.Sprintf("checksum/db: %x", sha256.Sum256([]byte(testPassword))):  "checksum/db: X",
		"file: |\n  " + encoded[:76] + "\n  " + encoded[76:] + "\nnext: 1\n": "file: |\n  X\nnext: 1\n",
	} {
		if actual := normalizeTags(masker.MaskConfig(text)); actual != expected {
			t.Errorf("MaskConfig = %q, expected %q", actual, expected)
		}
	}
}

func TestMaskValues_ShowsOldValuesWhenOptionalSecretIsAbsent(t *testing.T) {
	absent := values.Source{ValuesRef: model.ValuesRef{Kind: "Secret", Optional: true}, Absent: true}
	masker := buildMasker(`{"image":{"tag":"2.0.0"},"msg":"new-message"}`, absent)
	actual := maskValues(t, masker, "{image: {tag: 1.0.0}, msg: old-message, replicas: 3, removed: "+testPassword+"}")
	if expected := "{image:{tag:1.0.0},msg:old-message,removed:X,replicas:3}"; actual != expected {
		t.Errorf("masked values = %s, expected %s", actual, expected)
	}
}
