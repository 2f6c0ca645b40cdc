package switcher

import (
	"cmp"
	"context"
	"errors"
	"io"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/clusterset"
)

// ConnectedMsg is the result of connecting to one context.
type ConnectedMsg struct {
	cluster *clusterset.Cluster
	// isExclusive means that cluster replaces all open clusters.
	isExclusive bool
	err         error
}

// renewLogins reconnects each cluster that requires a login, or else the selected release's cluster, or else all.
func (s *Switcher) renewLogins() tea.Cmd {
	var contexts []string
	for _, cluster := range s.Clusters.Clusters() {
		if errors.Is(s.Clusters.GetStatus(cluster.Name()).Err, clusterset.ErrLogin) || !cluster.IsLive() {
			contexts = append(contexts, cluster.Name())
		}
	}
	switch selected := s.List.GetSelection().Release; {
	case len(contexts) > 0:
	case selected != nil:
		contexts = []string{selected.ID.Context}
	default:
		contexts = s.Clusters.ListNames()
	}
	return s.connectContexts(contexts, false)
}

// connectContexts reloads the kubeconfig and opens contexts. Credential plugins run sequentially, attached to the
// terminal.
func (s *Switcher) connectContexts(contexts []string, isExclusive bool) tea.Cmd {
	var cmds []tea.Cmd
	login := loginCommand{ctx: s.LoginContext, setPassthrough: s.PluginOutput.SetPassthrough}
	for _, contextName := range contexts {
		cluster, err := s.Clusters.ConnectContext(contextName)
		result := ConnectedMsg{cluster: cluster, isExclusive: isExclusive, err: err}
		if err == nil && cluster.UsesPlugin() {
			login.results = append(login.results, result)
		} else {
			// Switch synchronously, so that the next key goes to the new cluster's screens.
			cmds = append(cmds, s.HandleConnected(result))
		}
	}
	if len(login.results) > 0 {
		// All plugins share one tea.Exec, because Bubble Tea has a data race between two consecutive tea.Exec commands.
		cmds = append(cmds, tea.Exec(login, login.reportResults))
	}
	return tea.Batch(cmds...)
}

// HandleConnected switches to the cluster of msg, or displays its error.
func (s *Switcher) HandleConnected(msg ConnectedMsg) tea.Cmd {
	if msg.err != nil {
		s.Notice.ShowMessage(msg.err.Error())
		return nil
	}
	return s.SwitchClusters(s.Clusters.WithCluster(msg.cluster, msg.isExclusive))
}

// loginCommand is a tea.ExecCommand that runs credential plugins. They use the process's standard streams.
type loginCommand struct {
	ctx            context.Context
	setPassthrough func(bool)
	// results has one element for each cluster. Run sets its err.
	results []ConnectedMsg
}

func (l loginCommand) Run() error {
	l.setPassthrough(true)
	defer l.setPassthrough(false)
	for i, result := range l.results {
		if err := l.ctx.Err(); err != nil {
			return err
		}
		l.results[i].err = result.cluster.Login(l.ctx)
	}
	return nil
}

func (l loginCommand) reportResults(err error) tea.Msg {
	var cmds tea.BatchMsg
	for _, result := range l.results {
		result.err = cmp.Or(result.err, err)
		cmds = append(cmds, func() tea.Msg { return result })
	}
	return cmds
}

func (loginCommand) SetStdin(io.Reader)  {}
func (loginCommand) SetStdout(io.Writer) {}
func (loginCommand) SetStderr(io.Writer) {}
