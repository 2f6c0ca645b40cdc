package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/ui/config"
)

// runCommand runs a command line without a kubeconfig or a config file.
func runCommand(t *testing.T, args ...string) (output string, code int) {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var out bytes.Buffer
	root := NewRoot("1.2.3")
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&out)
	code = Execute(t.Context(), root)
	return out.String(), code
}

// commandResult is an exit code and a substring of the output.
type commandResult struct {
	code      int
	substring string
}

// expectResults runs each command line with extraArgs appended.
func expectResults(t *testing.T, resultsByLine map[string]commandResult, extraArgs ...string) {
	t.Helper()
	for line, expected := range resultsByLine {
		output, code := runCommand(t, append(strings.Fields(line), extraArgs...)...)
		if code != expected.code || !strings.Contains(output, expected.substring) {
			t.Errorf("hrtop %s exited %d, expected %d and %q:\n%s",
				line, code, expected.code, expected.substring, output)
		}
	}
}

func TestCommands_OnDemo(t *testing.T) {
	expectResults(t, map[string]commandResult{
		"--demo":                       {1, "payments/api"},
		"check --demo web/cdn":         {0, "1 release in demo: 0 critical"},
		"check --demo -n payments api": {1, "hrtop fix payments/api --demo"},
		"check --demo -n paymnets": {2,
			"has nothing in namespace paymnets; did you mean payments?"},
		"snapshot --demo -n web,paymnets":                         {2, "did you mean payments?"},
		"history --demo paymnets/nothing":                         {2, "did you mean payments?"},
		"check --demo -n payments -l a=b":                         {0, "0 releases"},
		"resume --demo payments/api --dry-run":                    {0, "-n payments --context CONTEXT"},
		"check --demo -n monitoring,data":                         {1, "6 releases"},
		"history --demo payments/api":                             {0, "pending-upgrade"},
		"diff --demo payments/api v2 3":                           {0, "2.4.1"},
		"unlock --demo payments/api --yes":                        {1, "make sandbox"},
		"unlock --demo payments/api --dry-run":                    {0, "Mark v4 failed"},
		"reconcile --demo payments/api --yes":                     {1, "You can resume instead"},
		"resume --demo data/postgres --dry-run":                   {1, "--allow-uninstall"},
		"get --demo hr":                                           {0, "payments/api"},
		"get hr api -n payments --demo -o wide":                   {0, "payments-api  2.4.1"},
		"check --demo hr/api -n payments -o yaml":                 {1, "  - action: unlock and resume"},
		"history --demo helmrelease/api -n payments -o yaml":      {0, "storageStatus: pending-upgrade"},
		"check --demo hr/api":                                     {2, "has no release hr/api"},
		"diff --demo -n payments hr 2":                            {2, "has no release payments/hr"},
		"diff --demo -n payments hr api 2 3":                      {0, "2.4.1"},
		"reconcile hr indexer -n search --reset --demo --dry-run": {0, "Reset"},
		"reconcile search/indexer --reset --force --demo":         {2, "none of the others"},
		"suspend hr --all -n ingress --demo --dry-run":            {0, "2 to act on"},
		"suspend --all --demo":                                    {2, "namespace default"},
		"suspend --all web/cdn --demo":                            {2, "not both"},
		"resume --reason=no-such --demo":                          {0, "Nothing is suspended for that reason"},
		"resume --reason= --demo":                                 {2, "needs a text"},
		"check --demo ml/training --older-than 96h":               {0, "0 warnings"},
		"check --demo ml/training --older-than 48h":               {1, "1 warning"},
		"version":                                {0, "hrtop version 1.2.3"},
		"man":                                    {0, ".TH HRTOP 1"},
		"--help":                                 {0, "Examples:"},
		"check":                                  {2, "no kubeconfig found"},
		"chekc":                                  {2, "did you mean check?"},
		"check --demo web/api":                   {2, "did you mean orders/api?"},
		"check --demo a/b/c":                     {2, "invalid release name"},
		"check --demo -o xml":                    {2, "use one of text, wide, json"},
		"check --demo -l a=b web/cdn":            {2, "not both"},
		"check --demo --from x":                  {2, "exclude each other"},
		"reset --demo":                           {2, "name a release"},
		"reset --demo -n web,data cdn":           {2, "write NS/cdn"},
		"rollback --demo payments/api yesterday": {2, "is not a revision"},
		"__complete check --demo payments/a":     {0, "payments/api\n:4"},
		"__complete fix --demo -n web c":         {0, "cdn\ncheckout\n:4"},
		"__complete --demo -n web,mon":           {0, "web,monitoring\n:4"},
	})
}

func TestCheck_DeepLoadsAtLeastDefaultRecords(t *testing.T) {
	g := &globalOptions{demo: true, config: &config.Config{}}
	countLoadedRecords := func(deep bool) (count int) {
		_, check, err := g.checkReleases(t.Context(), nil, checkOptions{deep: deep, includeHistory: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, release := range check.Releases {
			for _, record := range release.Records {
				if release.GetSeverity() > model.Info && record.Summary != nil {
					count++
				}
			}
		}
		return count
	}
	if defaultCount, deep := countLoadedRecords(false), countLoadedRecords(true); deep < defaultCount {
		t.Errorf("check loaded %d records of unhealthy releases, but check --deep only %d", defaultCount, deep)
	}
}

func TestSnapshot_DoesNotOverwriteFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes")
	if err := os.WriteFile(path, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	output, code := runCommand(t, "snapshot", "--demo", "-o", path)
	if content, _ := os.ReadFile(path); code != exitError || string(content) != "mine" {
		t.Errorf("exit %d, %s; the file holds %.20q", code, output, content)
	}
}
