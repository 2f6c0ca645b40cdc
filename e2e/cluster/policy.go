package cluster

import (
	"context"
	"fmt"
)

// Policy is a ValidatingAdmissionPolicy for writes to one core resource in one namespace.
type Policy struct {
	// Name is also the name of the binding.
	Name, Namespace, Resource string
	// Validation is YAML, with an expression and a message.
	Validation string
}

// ApplyPolicy applies a policy and its binding. The API server starts enforcing it asynchronously.
func (c *Cluster) ApplyPolicy(ctx context.Context, p Policy) error {
	return c.Apply(ctx, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]q}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [%[3]s]}]
  validations: [%[4]s]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, p.Name, p.Namespace, p.Resource, p.Validation))
}
