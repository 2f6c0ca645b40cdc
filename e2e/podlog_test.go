package e2e

import (
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

func TestPodLog_IsFollowedAndMasked(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Values = cluster.Values{
		Msg:      "stable",
		Deploy:   true,
		Tag:      "1.0.0",
		Replicas: 1,
		InitTag:  "1.0.0",
		Hook:     "pre-install",
		HookTag:  "1.4.0",
		Password: inlinePassword,
	}
	b.deployApp(app)
	pod := b.waitForPods(app, cluster.IsPodReady)[0]
	currentLog := cluster.LogSelector{Namespace: b.namespace, PodPrefix: pod.Name, Container: "main"}
	previousLog := currentLog
	previousLog.Previous = true
	b.cluster.AppendLog(previousLog, "last words: "+inlinePassword)

	s := b.connectAsAdmin().openScreen("--readonly", "-n", b.namespace)
	s.waitForText("api")
	s.pressKeys("p")
	s.waitForLine("Running", "1/1", pod.Name)
	s.TypeText("/Deployment")
	s.pressKeys("enter", "enter")
	s.waitForText("● live", pod.Name+" · main", "following", "main: starting")
	b.cluster.AppendLog(
		currentLog,
		`{"level":"error","msg":"no login as `+inlinePassword+`","then":"gave up"}`,
		"\x1b[2Jstill text",
	)
	s.waitForText("no login as (hidden:", `\x1b[2Jstill text`)
	t.Log(s.Screen())
	s.pressKeys("o")
	s.waitForText("has not restarted")
	s.pressKeys("]")
	s.waitForText("setup: done")

	s.pressKeys("esc")
	b.cluster.SetNamespaceBehaviour(b.namespace, cluster.Crash)
	s.waitForLine("CrashLoopBackOff", "0/1", pod.Name)
	t.Log(s.Screen())
	s.pressKeys("enter")
	s.waitForText("● before the crash", "exited with 1", "last words: (hidden:")
	t.Log(s.Screen())
	if _, tail, _ := strings.Cut(inlinePassword, "-"); strings.Contains(string(s.Output()), tail) {
		t.Errorf("the terminal received the password:\n%s", s.Screen())
	}
	s.pressKeys("*")
	s.waitForText("last words: "+inlinePassword, "SECRETS SHOWN")

	s.pressKeys("esc", "esc")
	s.TypeText("/(hook)")
	s.pressKeys("enter", "enter")
	s.waitForText("main: done")
}
