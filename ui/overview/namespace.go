package overview

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/clusterset"
)

// namespaceCheck is the one-time check for requested namespaces that do not exist.
type namespaceCheck struct {
	// message describes the unknown namespaces. It is empty if there are none, or until the check completes.
	message string
}

type namespacesMsg struct {
	check             *namespaceCheck
	unknownNamespaces []clusterset.UnknownNamespace
}

// checkNamespaces starts the check when a single cluster has loaded.
func (p *Page) checkNamespaces() tea.Cmd {
	cluster := p.Clusters.Clusters()[0]
	status := p.Clusters.GetStatus(cluster.Name())
	if p.namespaceCheck != nil || p.Clusters.IsMultiCluster() || !status.Loaded || status.Err != nil {
		return nil
	}
	p.namespaceCheck = &namespaceCheck{}
	check := p.namespaceCheck
	ctx := p.Clusters.Context()
	namespaces := cluster.RequestedNamespaces()
	return func() tea.Msg {
		return namespacesMsg{check: check, unknownNamespaces: cluster.CheckNamespaces(ctx, namespaces)}
	}
}

func (p *Page) applyNamespaces(msg namespacesMsg) {
	if msg.check != p.namespaceCheck || len(msg.unknownNamespaces) == 0 {
		return
	}
	sentences := make([]string, len(msg.unknownNamespaces))
	for i, unknownNamespace := range msg.unknownNamespaces {
		sentences[i] = unknownNamespace.Error()
		if unknownNamespace.Suggestion == "" {
			sentences[i] += "."
		}
	}
	p.namespaceCheck.message = strings.Join(sentences, " ")
	// formatEmptyList displays the message if there are no releases.
	if p.list.Counts().Releases > 0 {
		p.Notice.ShowMessage(p.namespaceCheck.message)
	}
}
