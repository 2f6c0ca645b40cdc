package failure

import (
	"regexp"
	"strings"

	"hrtop/model"
)

// Change is the field of a PersistentVolumeClaim that differs in the API server's diff.
type Change struct{ Key, From, To string }

// ClearsValue reports whether the manifest sets the field to null.
func (c Change) ClearsValue() bool { return c.To == "null" || c.To == "nil" }

// simplifications replace verbose error text in a summary. The evidence keeps the original.
var simplifications = []struct {
	pattern     func() *regexp.Regexp
	replacement string
}{
	{compileLazily(` \((?:e\.g\. [^()]*)?regex used for validation is '.*?'\)`), ""},
	{compileLazily(`map\[string\]interface \{\}\(nil\): |yaml: unmarshal errors: `), ""},
	{compileLazily(`quantities must match the regular expression.*`), "a quantity is not like 512Mi, 1G or 250m"},
	{compileLazily(`at '': `), ""},
	{compileLazily(`&value\.\w+\{Value:(.*)\}`), "$1"},
	{compileLazily(`cannot unmarshal (\w+) into Go struct field \S+ of type (\S+)`), "expected $2, got $1"},
	// Kubernetes appends a diff of the whole spec, as JSON or, in older versions, as Go.
	{compileLazily(` (?:@@ -\d|&?core\.\w+Spec\{).*`), ""},
}

var (
	claimChangePattern = compileLazily(
		`- "?(StorageClassName|VolumeName|VolumeMode)"?: &?(\S+), \+ "?\w+"?: &?([^\s,]+)`,
	)
	ownerNamePattern      = compileLazily(`release-name" must equal "[^"]*": current value is "([^"]+)"`)
	ownerNamespacePattern = compileLazily(`release-namespace" must equal "[^"]*": current value is "([^"]+)"`)
)

// simplifyDetail extracts Change and Owner from Detail, and then applies simplifications.
func (p *Part) simplifyDetail() {
	switch p.Kind {
	case model.TemplateError:
		return // A chart's own error text is kept verbatim.
	case model.ImmutableField:
		if match := claimChangePattern().FindStringSubmatch(p.Detail); match != nil {
			p.Change = Change{Key: strings.ToLower(match[1][:1]) + match[1][1:], From: match[2], To: match[3]}
			p.Field += "." + p.Change.Key
		}
	case model.OwnershipConflict:
		if match := ownerNamePattern().FindStringSubmatch(p.Detail); match != nil {
			p.Owner.Name = match[1]
		}
		if match := ownerNamespacePattern().FindStringSubmatch(p.Detail); match != nil {
			p.Owner.Namespace = match[1]
		}
	}
	for _, n := range simplifications {
		p.Detail = n.pattern().ReplaceAllString(p.Detail, n.replacement)
	}
}

// pullWrapperPattern matches the container runtime's wrappers of a pull error, each of which repeats the image name.
var pullWrapperPattern = compileLazily(
	`rpc error: code = \w+ desc = |failed to (?:pull and unpack image|resolve reference) "[^"]*": (?:\S+:\S+: )?`,
)

// SimplifyEventMessage removes the repeated wrappers from the message of a pod's Event.
func SimplifyEventMessage(message string) string {
	return pullWrapperPattern().ReplaceAllString(message, "")
}
