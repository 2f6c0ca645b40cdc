// Package remediation prepares plans, executes them, and waits for their outcomes. The CLI and the TUI share its remedy
// selection, its fix loop and its ordering across clusters.
package remediation

import (
	"hrtop/kube/clusterset"
	"hrtop/model/plan"
	"hrtop/model/policy"
)

// maxConcurrency bounds the number of releases that are planned or executed at a time in one cluster.
const maxConcurrency = 8

// Executor prepares and executes plans for the releases of a clusterset.Set. It is safe for concurrent use.
type Executor struct{ set *clusterset.Set }

// NewExecutor returns an Executor for the started clusters of set.
func NewExecutor(set *clusterset.Set) *Executor { return &Executor{set: set} }

// EvaluatePlans calls policy.EvaluatePlans with config.Access set to the access level of each cluster.
func (e *Executor) EvaluatePlans(plans []*plan.Plan, config policy.Policy) []policy.Decision {
	config.Access = map[string]policy.Access{}
	for _, cluster := range e.set.Clusters() {
		config.Access[cluster.Name()] = getAccess(cluster.DescribeConnection())
	}
	return policy.EvaluatePlans(plans, config)
}

func getAccess(connection clusterset.Connection) policy.Access {
	switch {
	case connection.Origin == clusterset.OriginDemo:
		return policy.Demo
	case connection.Origin != clusterset.OriginLive:
		return policy.Snapshot
	case connection.ReadOnly:
		return policy.ReadOnly
	default:
		return policy.ReadWrite
	}
}
