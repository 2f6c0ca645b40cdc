package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
	"hrtop/e2e/term"
)

// runWithProxy calls run with a kubeconfig that points to a request-logging proxy.
func (b *bench) runWithProxy(run func(p *proxy.HTTP, kubeconfig string) error) (err error) {
	p, err := proxy.NewHTTP(b.cluster.Server, b.cluster.Certificate.Cert, b.cluster.Certificate.Key)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	kubeconfig := filepath.Join(b.cluster.Dir, "proxied.kubeconfig")
	if err := b.cluster.WriteKubeconfig(kubeconfig, cluster.Access{Server: p.URL()}); err != nil {
		return err
	}
	return run(p, kubeconfig)
}

// timeRawLists times a command's list requests alone, sent concurrently over a new connection with the responses
// discarded.
func (b *bench) timeRawLists(line, expected string, includesPath func(path string) bool) (elapsedTime, error) {
	var lists []proxy.Request
	if err := b.runWithProxy(func(p *proxy.HTTP, kubeconfig string) error {
		_, err := b.timeCommand(kubeconfig, line, expected)
		lists = p.ListRequests(func(r proxy.Request) bool {
			return r.Method == http.MethodGet && !proxy.IsWatch(r) && includesPath(r.Path)
		})
		return err
	}); err != nil || len(lists) == 0 {
		return 0, errors.Join(err, fmt.Errorf("command %q sent no matching list requests", line))
	}
	config, err := clientcmd.BuildConfigFromFlags("", b.cluster.Kubeconfig)
	if err != nil {
		return 0, err
	}
	samples := make([]elapsedTime, defaultRunCount)
	for i := range samples {
		config.Proxy = http.ProxyURL(nil) // Setting Proxy disables client-go's transport cache.
		client, err := rest.HTTPClientFor(config)
		if err != nil {
			return 0, err
		}
		start := time.Now()
		fetchList := func(index int) error { return b.fetchAndDiscard(client, lists[index]) }
		if err := forEachParallel(0, len(lists), fetchList); err != nil {
			return 0, err
		}
		samples[i] = elapsedTime(time.Since(start))
	}
	return computeMedian(samples), nil
}

func (b *bench) fetchAndDiscard(client *http.Client, list proxy.Request) error {
	request, err := http.NewRequestWithContext(
		b.ctx, http.MethodGet, b.cluster.Server+list.Path+"?"+list.Query.Encode(), nil,
	)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", list.Accept)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return errors.Join(err, response.Body.Close())
}

// manyKindsTemplate extends manyObjectsTemplate to 150 objects of ten kinds.
const manyKindsTemplate = `
{{- range $i := until 8 }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: part-{{ $i }}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: part-{{ $i }}}, data: {token: {{ print $i | sha1sum | b64enc }}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: part-{{ $i }}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: part-{{ $i }}},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: part-{{ $i }}}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: part-{{ $i }}}, spec: {podSelector: {}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: part-{{ $i }}}}
{{- end }}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: one}, spec: {limits: [{type: Container, max: {cpu: "1"}}]}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: two}, spec: {limits: [{type: Container, max: {memory: 1Gi}}]}}`

// measureOpenRelease counts the requests for a large release that stays open and unchanged.
func (b *bench) measureOpenRelease() error {
	app := newLargeApp("opened")
	app.ChartFiles["templates/kinds.yaml"] = manyKindsTemplate
	if err := b.cluster.DeployApp(b.ctx, app); err != nil {
		return err
	}
	// kube-controller-manager is not running, so write a healthy status to the Deployments.
	if err := forEachParallel(0, partCount, func(i int) error {
		return b.patchObject(cluster.Deployment.Ref(app.Namespace, fmt.Sprint("part-", i)), healthyDeployment, "status")
	}); err != nil {
		return err
	}
	return errors.Join(b.runWithProxy(func(p *proxy.HTTP, kubeconfig string) error {
		list := b.newHrtopScreen(kubeconfig, "-n", app.Namespace)
		list.loadedTexts = []string{app.Key(), "● live"}
		return b.runScreen(list, func(t *term.Terminal, _ elapsedTime) error {
			t.TypeText("p")
			if _, err := t.WaitUntilTimed(containsAll("150 of 150 healthy", "fields compared")); err != nil {
				return err
			}
			before := len(p.ListRequests(proxy.MatchAny))
			time.Sleep(time.Minute)
			b.targetResults.addLimit(
				"requests in the first minute after a release of 150 objects has opened",
				count(len(p.ListRequests(proxy.MatchAny))-before), 60,
			)
			return nil
		})
	}), b.deleteApp(app))
}

var healthyDeployment = json.RawMessage(`{"status": {
	"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
	"conditions": [{"type": "Available", "status": "True"},
		{"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`)

// measureFailingServer counts the requests that the TUI sends to a server that rejects all of them, and times its
// recovery.
func (b *bench) measureFailingServer() error {
	const outageDuration, retryAfterSeconds = 30 * time.Second, 10
	throttleHook := func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", fmt.Sprint(retryAfterSeconds))
		w.WriteHeader(http.StatusTooManyRequests)
	}
	for _, failure := range []struct {
		name     string
		hook     proxy.Hook
		probes   count
		recovery time.Duration
	}{
		{
			"503", proxy.RespondWithStatus(http.StatusServiceUnavailable), count(outageDuration / time.Second),
			5 * time.Second,
		},
		{
			fmt.Sprintf("429 with Retry-After: %d", retryAfterSeconds), throttleHook,
			count(outageDuration / time.Second / retryAfterSeconds), (retryAfterSeconds + 5) * time.Second,
		},
	} {
		if err := b.runWithProxy(func(p *proxy.HTTP, kubeconfig string) error {
			return b.runScreen(b.newHrtopScreen(kubeconfig), func(t *term.Terminal, _ elapsedTime) error {
				time.Sleep(2 * time.Second) // Workloads load after the first frame.
				p.SetHook(failure.hook)
				p.DropConnections()
				time.Sleep(2 * time.Second) // Let every watch detect the failure.
				before := len(p.ListRequests(proxy.MatchAny))
				time.Sleep(outageDuration)
				sentRequests := p.ListRequests(proxy.MatchAny)[before:]
				p.SetHook(nil)
				recoveryStart := time.Now()
				reachedAt, err := t.WaitUntilTimed(containsAll("● live"))
				lists := slices.DeleteFunc(slices.Clone(sentRequests), func(r proxy.Request) bool {
					return r.Path == "/version"
				})
				b.targetResults.addLimit(
					fmt.Sprintf("requests in %s of %s (%d are lists)", outageDuration, failure.name, len(lists)),
					count(len(sentRequests)), failure.probes,
				)
				b.targetResults.addLimit(
					"live again after "+failure.name, elapsedTime(reachedAt.Sub(recoveryStart)),
					elapsedTime(failure.recovery),
				)
				return err
			})
		}); err != nil {
			return err
		}
	}
	return nil
}
