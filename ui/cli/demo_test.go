package cli

import "testing"

func TestDemo_OpensSecondClusterOnlyWithContextFlag(t *testing.T) {
	expectResults(t, map[string]commandResult{
		"check orders/api":                          {0, "1 release in demo:"},
		"check orders/api --contexts *":             {1, "hrtop fix orders/api --demo --context staging"},
		"check orders/api --context staging":        {1, "shifted times"},
		"check --contexts prod":                     {2, "it has demo, staging"},
		"compare payments/api --contexts *":         {1, "1 release, 1 different."},
		"diff payments/api --contexts demo,staging": {0, "tag: 2.5.0"},
	}, "--demo")
}
