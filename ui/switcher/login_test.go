package switcher

import (
	"context"
	"errors"
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/clusterset"
)

func TestLoginCommand_RestoresOutputAndReportsEachCluster(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, expected := range []error{nil, context.Canceled} {
		var passthroughCalls []bool
		login := loginCommand{
			ctx:            ctx,
			setPassthrough: func(isPassthrough bool) { passthroughCalls = append(passthroughCalls, isPassthrough) },
			results:        []ConnectedMsg{{cluster: &clusterset.Cluster{}}, {cluster: &clusterset.Cluster{}}},
		}
		cmds := login.reportResults(login.Run()).(tea.BatchMsg)
		if len(cmds) != 2 || !slices.Equal(passthroughCalls, []bool{true, false}) {
			t.Fatalf("%d results and passthrough calls %v, expected 2 and [true false]", len(cmds), passthroughCalls)
		}
		for i, cmd := range cmds {
			if msg := cmd().(ConnectedMsg); msg.cluster != login.results[i].cluster || !errors.Is(msg.err, expected) {
				t.Errorf("result %d is %+v, expected its own cluster and error %v", i, msg, expected)
			}
		}
		cancel()
	}
}
