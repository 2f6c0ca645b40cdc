package e2e

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

// conformanceClient runs hrtop with a case's Permissions, NetworkFault and KillAfterWrite.
type conformanceClient struct {
	*hrtop
	process atomic.Pointer[os.Process]
}

// killedExitCode is what os.ProcessState reports for a process that a signal terminated.
const killedExitCode = -1

func (r *conformanceRun) newClient() *conformanceClient {
	client := &conformanceClient{}
	access := cluster.Access{User: r.createUser()}
	if r.NetworkFault != noNetworkFault || r.KillAfterWrite > 0 {
		p := r.startHTTPProxy()
		p.SetHook(proxy.ChainHooks(buildFaultHook(r.NetworkFault), client.buildKillHook(r.KillAfterWrite)))
		access.Server = p.URL()
	}
	client.hrtop = r.connectWithAccess(access)
	return client
}

func (r *conformanceRun) createUser() cluster.User {
	wildcard := []string{"*"}
	readObjects := cluster.Rule{
		APIGroups: []string{"", "apps"},
		Resources: []string{"configmaps", "services", "deployments"},
		Verbs:     []string{"get", "list"},
	}
	switch r.Permissions {
	case permitAllRoles:
		return r.createUserWithAllRoles()
	case permitViewerOperator:
		return r.createUserWithRoles("", "viewer", "operator")
	case permitOwnNamespace:
		return r.newUser(cluster.Rule{APIGroups: wildcard, Resources: wildcard, Verbs: wildcard})
	case permitNoSecrets:
		return r.newUser(cluster.ReadFlux, cluster.PatchFlux, readObjects)
	case permitNoSources:
		releases := cluster.Rule{APIGroups: []string{cluster.HelmRelease.Group}, Resources: wildcard, Verbs: wildcard}
		return r.newUser(releases, cluster.ReadSecrets, cluster.WriteSecrets, readObjects)
	default:
		return cluster.User{}
	}
}

var isChartDownload = proxy.MatchResource("portforward")

func buildFaultHook(fault networkFault) proxy.Hook {
	switch fault {
	case slowRequests:
		return proxy.DelayRequest(150 * time.Millisecond)
	case slowChartDownload:
		return proxy.ApplyIf(isChartDownload, proxy.DelayRequest(5*time.Second))
	case failChartDownload:
		return proxy.ApplyIf(isChartDownload, proxy.RespondWithStatus(http.StatusServiceUnavailable))
	default:
		return proxy.DelayRequest(0)
	}
}

// buildKillHook lets the write with the 1-based writeIndex take effect, and kills hrtop before the response.
func (c *conformanceClient) buildKillHook(writeIndex int) proxy.Hook {
	isWrite := func(request proxy.Request) bool { return isStepWrite(request) && !isChartDownload(request) }
	kill := func(_ http.ResponseWriter, r *http.Request, upstream http.Handler) {
		proxy.RecordResponse(r, upstream)
		_ = c.process.Load().Kill() // The process may have timed out and exited.
		panic(http.ErrAbortHandler)
	}
	return proxy.ApplyIf(proxy.MatchNth(writeIndex, isWrite), kill)
}

func (c *conformanceClient) runKillableCommand(args ...string) commandResult {
	c.t.Helper()
	binary, err := getPlainBinary()
	requireNoError(c.t, err)
	var stdout, stderr strings.Builder
	cmd := c.newCommand(args...)
	cmd.Path = binary
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	requireNoError(c.t, cmd.Start())
	c.process.Store(cmd.Process)
	if err := cmd.Wait(); cmd.ProcessState == nil {
		c.t.Fatal(err)
	}
	return commandResult{
		args:     args,
		stdout:   stdout.String(),
		stderr:   stderr.String(),
		exitCode: cmd.ProcessState.ExitCode(),
	}
}
