package failure

import "strings"

const (
	hookEventExpr     = `(?P<hook>(?:pre|post)-(?:install|upgrade|rollback|delete)|test)`
	appliedObjectExpr = `(?P<namespace>[^/ ]*)/(?P<name>\S+) /?(?P<api>\S+), Kind=(?P<kind>\w+)`
)

// wrapperPattern matches one wrapper prefix from the error sites of helm-controller, Helm 3 and 4, and the API server.
var wrapperPattern = compileLazily(`^(?:` + strings.Join([]string{
	`Helm \w+ failed(?: for release \S+(?: with chart \S+)?)?|` +
		`Helm rollback to previous release \S+ with chart \S+ failed`,
	`(?:UPGRADE|INSTALLATION) FAILED|Error|release \S+ failed(?:, and has been [^:]+)?`,
	`[Uu]nable to continue with (?:install|update)|` +
		`rendered manifests contain a resource that already exists\. Unable to continue with \w+`,
	`failed to (?:create|replace|update) (?:resource|object)|create|update|failed to create|failed to update|` +
		`failed to create patch`,
	`server-side apply failed(?: for object ` + appliedObjectExpr + `)?|conflict occurred while applying object ` +
		appliedObjectExpr,
	`failed to create typed (?:patch|live) object(?: \((?P<namespace>[^/ ]*)/(?P<name>[^;]+); /?(?P<api>\S+), Kind=` +
		`(?P<kind>\w+)\))?`,
	`cannot patch "(?P<name>[^"]+)" with kind (?P<kind>\w+)`,
	`could not get information about the resource(?: (?P<kind>\w+) "(?P<name>[^"]+)" in namespace "` +
		`(?P<namespace>[^"]*)")?`,
	hookEventExpr + ` hooks failed|failed ` + hookEventExpr + `|warning: Hook ` + hookEventExpr + ` \S+ failed`,
	`unable to build kubernetes object for (?:` + hookEventExpr + `|deleting) hook \S+`,
	`(?P<stored>current release manifest contains removed kubernetes api[^:]*|unable to build kubernetes objects ` +
		`(?:from current release manifest|for delete))`,
	`unable to build kubernetes objects from (?:new )?release manifest|unable to (?:recognize|decode) "[^"]*"|` +
		`error validating (?:""|data)`,
	`failed to (?:apply|create|update) CustomResourceDefinition[^:]*|failed to install CRD \S+`,
	`uninstallation completed with \d+ error\(s\)|failed to delete release|Internal error occurred|strict ` +
		`decoding error`,
}, "|") + `): \[?|^\d+ errors? occurred: \* `)

// unwrapError returns text without its wrappers, and stores their captured fields in p.
func (p *Part) unwrapError(text string) string {
	for end := p.captureFields(wrapperPattern(), text); end > 0; end = p.captureFields(wrapperPattern(), text) {
		text = text[end:]
	}
	return text
}
