// Package switcher handles the keys that switch to other namespaces or contexts, and that log in again.
package switcher

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/ui/clusterstate"
	"hrtop/ui/picker"
	"hrtop/ui/screen"
)

const allNamespaces = "(all namespaces)"

// ReleaseList is the subset of the overview that a Switcher uses.
type ReleaseList interface {
	ListNamespaces() []string
	GetSelection() screen.Selection
}

// Switcher derives a new clusterset.Set from the user's selection.
type Switcher struct {
	// LoginContext must outlive a switch, because one cluster can reconnect while the logins of others are pending.
	LoginContext context.Context
	Clusters     *clusterstate.Model
	// SwitchClusters displays a new Set, and stores it in Clusters.
	SwitchClusters func(*clusterset.Set) tea.Cmd
	List           ReleaseList
	Dialogs        interface{ ShowDialog(screen.Dialog) tea.Cmd }
	Notice         interface{ ShowMessage(string) }
	PluginOutput   interface{ SetPassthrough(bool) }
}

// ListBindings returns the bindings of the namespace, context and login keys.
func (s *Switcher) ListBindings() []screen.Binding {
	return []screen.Binding{
		{Command: keys.Namespace, Run: s.selectNamespaces},
		{Command: keys.Context, Run: s.selectContexts, GetDisabledReason: s.checkContexts},
		{Command: keys.Login, Run: s.renewLogins, GetDisabledReason: s.checkLogin},
	}
}

func (s *Switcher) checkContexts() string {
	if !s.Clusters.CanSwitchContext() {
		return "A recording has no contexts."
	}
	return ""
}

func (s *Switcher) checkLogin() string {
	if !s.Clusters.CanSwitchContext() {
		return "A recording needs no login."
	}
	return ""
}

func (s *Switcher) selectNamespaces() tea.Cmd {
	ctx := s.Clusters.Context()
	current := s.Clusters.GetStatus(s.Clusters.Clusters()[0].Name()).Namespaces
	if len(current) == 0 {
		current = []string{allNamespaces}
	}
	items := append([]string{allNamespaces}, s.List.ListNamespaces()...)
	var cmds []tea.Cmd
	for _, cluster := range s.Clusters.Clusters() {
		if cluster.IsLive() {
			cmds = append(cmds, func() tea.Msg { return picker.AddItemsMsg(cluster.ListNamespaces(ctx)) })
			continue
		}
		// A recording needs no request, so its namespaces are in the picker's first frame.
		for _, namespace := range cluster.ListNamespaces(ctx) {
			if !slices.Contains(items, namespace) {
				items = append(items, namespace)
			}
		}
	}
	dialog := picker.NewMultiSelect("Namespace", items, current, clusterset.IsValidNamespace, s.switchNamespaces)
	return tea.Batch(append(cmds, s.Dialogs.ShowDialog(dialog))...)
}

func (s *Switcher) switchNamespaces(namespaces []string) tea.Cmd {
	if slices.Contains(namespaces, allNamespaces) {
		namespaces = nil
	}
	return s.SwitchClusters(s.Clusters.WithNamespaces(namespaces))
}

// showContextPicker shows the dialog that newPicker builds from the kubeconfig's contexts.
func (s *Switcher) showContextPicker(newPicker func(contexts []string) *picker.Model) tea.Cmd {
	contexts, err := s.Clusters.ListContexts()
	if err != nil {
		s.Notice.ShowMessage("Cannot read the kubeconfig: " + err.Error())
		return nil
	}
	return s.Dialogs.ShowDialog(newPicker(contexts))
}

func (s *Switcher) selectContexts() tea.Cmd {
	return s.showContextPicker(func(contexts []string) *picker.Model {
		return picker.NewMultiSelect("Context", contexts, s.Clusters.ListNames(), nil, s.switchContexts)
	})
}

func (s *Switcher) switchContexts(contexts []string) tea.Cmd {
	if len(contexts) == 1 {
		return s.connectContexts(contexts, true)
	}
	return s.SwitchClusters(s.Clusters.WithContexts(contexts))
}

// SelectStorageContext prompts for the context that stores the Helm records of a remote release.
func (s *Switcher) SelectStorageContext(id model.ID) tea.Cmd {
	if reason := s.checkContexts(); reason != "" {
		s.Notice.ShowMessage(reason)
		return nil
	}
	cluster := s.Clusters.FindCluster(id.Context)
	return s.showContextPicker(func(contexts []string) *picker.Model {
		title := "Your context for the cluster of " + id.String()
		return picker.New(title, contexts, id.Context, func(contextName string) tea.Cmd {
			cluster.SetStorageContext(id.Key, contextName)
			return nil
		})
	})
}
