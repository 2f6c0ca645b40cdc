package model

// PostBuild is the part of a Kustomization's spec.postBuild that names objects. Inline variables are not read.
type PostBuild struct {
	SubstituteFrom []SubstituteRef `json:"substituteFrom,omitempty"`
}

// SubstituteRef names a Secret or a ConfigMap in the Kustomization's namespace.
type SubstituteRef struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Optional bool   `json:"optional,omitzero"`
}

// ListSecrets returns the entries of substituteFrom that are Secrets.
func (p PostBuild) ListSecrets() (secrets []SubstituteRef) {
	for _, ref := range p.SubstituteFrom {
		if ref.Kind == KindSecret {
			secrets = append(secrets, ref)
		}
	}
	return secrets
}
