// Package failure parses the error messages of Flux, Helm and the API server. It removes their wrappers and extracts
// the object, the field and the reason.
package failure

import (
	"regexp"
	"strings"
	"sync"

	"hrtop/model"
)

// Part is one error in a message, which can contain several.
type Part struct {
	Kind model.FailureKind
	// Object's namespace and APIVersion are empty if the message omits them.
	Object     model.Ref
	APIVersion string
	Field      string
	// Detail is the text that remains without the wrappers, the object and the field.
	Detail string
	// Rejector names the webhook, policy, quota or field manager that rejected the object. Service is the webhook's
	// Service.
	Rejector string
	Service  model.Key
	// Hook is the event of the hook that failed, such as pre-upgrade.
	Hook string
	// IsStoredManifest means that the error refers to the stored revision's manifest, not the new one.
	IsStoredManifest bool
	// RejectedByChart means that the chart rejected the values with the template function fail or required.
	RejectedByChart bool
	// Owner is the Helm release that owns the object. Only the fields that differ from this release's are set.
	Owner  model.Key
	Change Change
	// PendingObjects lists the objects that were not ready when Helm stopped waiting.
	PendingObjects []model.Ref
}

// Parse returns at least one Part for message, which may be masked.
func Parse(message string) []Part {
	message, _, _ = strings.Cut(message, "\n\nLast Helm logs:")
	var parts []Part
	for _, text := range splitErrors(strings.Join(strings.Fields(message), " ")) {
		var part Part
		if len(parts) > 0 {
			part.Hook, part.IsStoredManifest = parts[0].Hook, parts[0].IsStoredManifest
		}
		part.classifyError(part.unwrapError(text))
		parts = append(parts, part)
	}
	return parts
}

// nextPartPattern matches the start of an error about another object. Helm joins errors with && or a line break.
var nextPartPattern = compileLazily(
	`(?: &&)? (?:failed to create resource: )?(?:server-side apply failed for object|cannot patch "|` +
		`conflict occurred while applying object)|(?:,| first) resource mapping not found`,
)

func splitErrors(message string) (texts []string) {
	start := 0
	for _, match := range nextPartPattern().FindAllStringIndex(message, -1) {
		if before := message[start:match[0]]; !strings.HasSuffix(before, ":") {
			texts = append(texts, before)
			start = match[0]
		}
	}
	texts = append(texts, message[start:])
	for i := 1; i < len(texts); i++ {
		texts[i] = strings.TrimLeft(strings.TrimPrefix(texts[i], " first"), " &,")
	}
	return texts
}

// compileLazily compiles pattern on first use, because no pattern runs for a healthy cluster.
func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// captureFields copies the named groups of pattern into p. It returns the end offset of the match, or -1.
func (p *Part) captureFields(pattern *regexp.Regexp, text string) (end int) {
	match := pattern.FindStringSubmatchIndex(text)
	if match == nil {
		return -1
	}
	fields := map[string]*string{
		"kind": &p.Object.Kind, "namespace": &p.Object.Namespace, "name": &p.Object.Name, "api": &p.APIVersion,
		"field":  &p.Field,
		"detail": &p.Detail, "by": &p.Rejector, "hook": &p.Hook, "service": &p.Service.Name,
		"serviceNamespace": &p.Service.Namespace,
	}
	for i, name := range pattern.SubexpNames() {
		start, stop := match[2*i], match[2*i+1]
		// Prefer the wrapper's capture, which has the manifest's kind. The API server often reports only the plural.
		if field := fields[name]; field != nil && start < stop && (*field == "" || name == "detail") {
			*field = text[start:stop]
		}
		p.IsStoredManifest = p.IsStoredManifest || (name == "stored" && start >= 0)
		p.RejectedByChart = p.RejectedByChart || (name == "checked" && start >= 0)
	}
	return match[1]
}
