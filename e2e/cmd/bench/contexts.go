package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
	"hrtop/e2e/term"
)

const contextCount, releasesPerContext = 20, 500

// measureWithSecondCluster runs the steps that compare the large cluster with a small one.
func (b *bench) measureWithSecondCluster() (err error) {
	smallBench := &bench{ctx: b.ctx}
	if smallBench.cluster, err = cluster.Start(b.ctx, clusterOptions); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, smallBench.cluster.Stop()) }()
	if err := smallBench.prepareWithoutTiming(); err != nil {
		return err
	}
	if err := smallBench.populateCluster(10); err != nil {
		return err
	}
	if err := b.measureNamedCommandsAtScale(smallBench); err != nil {
		return err
	}
	if err := smallBench.populateCluster(releasesPerContext); err != nil {
		return err
	}
	return b.measureContexts(smallBench)
}

// measureContexts compares many small clusters with the large one. All small contexts point to the same cluster, so
// that each lists all namespaces, as it would on a separate server.
func (b *bench) measureContexts(smallBench *bench) error {
	var screens [2]screen
	for i, side := range []struct {
		cluster *cluster.Cluster
		count   int
	}{{smallBench.cluster, contextCount}, {b.cluster, 1}} {
		tcpProxy, err := proxy.NewTCP(side.cluster.Server)
		if err != nil {
			return err
		}
		defer func() { _ = tcpProxy.Close() }()
		tcpProxy.SetDelay(50 * time.Millisecond)
		kubeconfig := filepath.Join(side.cluster.Dir, "contexts.kubeconfig")
		if err := writeContexts(kubeconfig, side.cluster, tcpProxy.URL(), side.count); err != nil {
			return err
		}
		screens[i] = b.newHrtopScreen(kubeconfig, "--contexts", "*")
	}
	screens[0].loadedTexts = []string{
		fmt.Sprintf("%d releases", contextCount*releasesPerContext), fmt.Sprintf("● %d live", contextCount),
	}

	var samples [2][]elapsedTime
	for range defaultRunCount {
		for i, s := range screens {
			if err := b.runScreen(s, func(_ *term.Terminal, loadTime elapsedTime) error {
				samples[i] = append(samples[i], loadTime)
				return nil
			}); err != nil {
				return err
			}
		}
	}
	label := fmt.Sprintf("%d contexts of %d releases, 100 ms away", contextCount, releasesPerContext)
	b.targetResults.addRatio(
		"first full screen, "+label, computeMedian(samples[0]), "one of 10,000", computeMedian(samples[1]), 1.5,
	)
	cost, err := b.measureIdleCost(screens[0])
	if err != nil {
		return err
	}
	b.targetResults.addLimit("peak memory, "+label, cost.peakMemory, 400<<20)
	return nil
}

// writeContexts gives each context distinct CA bytes, so that client-go does not share one connection between them.
func writeContexts(path string, c *cluster.Cluster, server string, count int) error {
	config := api.NewConfig()
	config.AuthInfos[c.Admin.Name] = &api.AuthInfo{Token: c.Admin.Token}
	for i := range count {
		name := fmt.Sprintf("cluster-%02d", i)
		config.Clusters[name] = &api.Cluster{
			Server: server, CertificateAuthorityData: fmt.Appendf(nil, "%s\n%s\n", c.Certificate.Cert, name),
		}
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: c.Admin.Name}
		config.CurrentContext = name
	}
	return clientcmd.WriteToFile(*config, path)
}

// prepareWithoutTiming sets up the same state as measureActions, and records no durations.
func (b *bench) prepareWithoutTiming() error {
	if err := b.deployTemplate(); err != nil {
		return err
	}
	return errors.Join(b.applyTemplateFromGit(), b.stopControllers())
}
