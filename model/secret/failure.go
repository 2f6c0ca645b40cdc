package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// OmissionNotice is appended to a message that was reduced to its outline.
const OmissionNotice = "(Parts are left out: hrtop lacks the values of that attempt, and so cannot mask them.)"

// MaskFailure masks text, a Helm or controller error that can contain any Helm value of the attempt. If the values for
// digest are unknown, only allowlisted tokens are kept.
func (m *Masker) MaskFailure(text, digest string) string {
	if !m.hasMode(modeMaskSecrets) || m.attemptDigests[anyAttempt] {
		return m.MaskText(text)
	}
	if !m.hasUnreadableSecretLookup && (m.attemptDigests[digest] || (digest == "" && !m.hasSecrets)) {
		return m.MaskText(text)
	}
	return m.reduceToOutline(m.MaskText(text))
}

// reduceToOutline keeps the public tokens of a masked message, and appends OmissionNotice if any were removed.
func (m *Masker) reduceToOutline(masked string) string {
	if outline := m.buildOutline(masked); outline != masked {
		return outline + " " + OmissionNotice
	}
	return masked
}

// anyAttempt is the wildcard digest, for messages that were masked before they were saved.
const anyAttempt = "*"

// allowedWords contains the words of Flux, Helm and API server errors that package failure needs for classification,
// plus common connecting words.
var allowedWords = newWordSet(`a about access account action admission after against all already an and annotation
	another any api apis applying apply are as at attempt attempts attempting available be because been before being
	binding build by bytes call calling can canceled cannot change chart charts check cleanup cluster code completed
	condition configuration conflict conflicts connection context continue converting correcting could create
	created current data deadline decode delete denied dependencies dependency deploy deployed determine did does
	don't drift due during ensure entity error errors exceeded executing execution exhausted exist exists expected
	failed failure field fields find first for forbidden found from fulfilling function get grant group has have
	health helm hook hooks immutable imported in inprogress install installed interface internal into invalid is it
	json key kind label large last line load long manifest mapping match matches may meet metadata method missing
	more most must name namespace namespaces new nil no not object occurred of on one only operation or other out
	ownership parse patch pending permission permissions pointer policy post pre prerequisites previous progress
	quota rbac re ready readyexpr reconciler reconciliation reference refused release releases remediation render
	request required resolve resource resources retries retrying reuse revision rollback running schema server
	service set should side spec specifications state statefulset status still succeeded successfully template test
	tests than that the this time timed timeout to too type unable uninstall uninstalling unlocked unmarshal
	unmarshaling update updates upgrade use user valid validation value values version wait waiting was webhook
	while with wrong yaml 1048576 s configmap configmaps cronjob daemonset deployment deployments helmchart ingress
	job jobs pod pods secret secrets services validatingadmissionpolicy poddisruptionbudget persistentvolumeclaim
	apps batch list watch contains declared early handled kubernetes kubeversion objects recognize removed requires
	specified stalled strategy terminating typed unknown files validationerror allocated evaluating defined twice
	etcdserver unreachable conversion grant held currently patching storageclassname volumename volumemode null go
	struct string number bool got rendered output library installable directory but incompatible which quantities
	regular expression dial tcp message following using creation role rolebinding clusterrole clusterrolebinding
	roleref authorization k8s io - + kustomization kustomize helmrelease toolkit fluxcd envsubst yamltojson variable
	substitution substitute anchor referenced dry run accumulating path character token start scanning allowed
	container containers exit exited crashloopbackoff`)

// publicTokenPattern matches a template path, a revision, an API version, a small number or a duration.
var publicTokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^([\w.-]+(/charts/[\w.-]+)*/templates/[\w./-]+\.(yaml|yml|tpl|txt)|v\d{1,4}((alpha|beta)\d)?|\d{1,3}|` +
			`(\d{1,3}[hms])+)$`,
	)
})

// fieldPathPattern matches the path of a field in an object or in the values. Bracketed segments are excluded, because
// they can contain values.
var fieldPathPattern = sync.OnceValue(func() *regexp.Regexp {
	const keys, index = `(?:\.[a-zA-Z]\w*)+`, `\[[^\]]*\]`
	return regexp.MustCompile(
		`(?:: \[?|, |- |unknown field "|struct field )((?:(?:[A-Z][a-zA-Z]*)?\.)?(?:spec|metadata)` + keys + `(?:` +
			index + keys + `)*)|" at (<\$?` + keys + `>):`,
	)
})

// schemaPathPattern matches the value path in each line of a schema validation error of Helm 4 or Helm 3.
var schemaPathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\n- (?:at )?('[\w/-]*'|[\w.-]+): `)
})

// findFieldPaths returns the spans of the field paths in an error message.
func findFieldPaths(text string) (paths []span) {
	matches := fieldPathPattern().FindAllStringSubmatchIndex(text, -1)
	if strings.Contains(text, "specifications of the schema") {
		matches = append(matches, schemaPathPattern().FindAllStringSubmatchIndex(text, -1)...)
	}
	for _, match := range matches {
		start, end := max(match[2], match[len(match)-2]), slices.Max(match[2:])
		for offset := start; offset < end; offset++ {
			keys := strings.IndexByte(text[offset:end]+"[", '[')
			paths = append(paths, span{offset, offset + keys})
			offset += keys + strings.IndexByte(text[offset+keys:end]+"]", ']')
		}
	}
	return paths
}

const ellipsis = "..."

// buildOutline keeps allowlisted words, public names and field paths. It replaces each run of other tokens with an
// ellipsis.
func (m *Masker) buildOutline(text string) string {
	var spans []span
	isOmitting, paths := false, findFieldPaths(text)
	for offset := 0; offset < len(text); offset++ {
		token := scanUntil(text, offset, whitespace+`:,;"()[]`)
		word := strings.Trim(text[token.start:token.end], "'.=")
		switch offset = token.end; {
		case word == "":
		case m.isPublicToken(word),
			slices.ContainsFunc(paths, func(path span) bool {
				return path.start <= token.start && token.end <= path.end
			}):
			isOmitting = false
		case isOmitting:
			spans[len(spans)-1].end = token.end
		default:
			spans = append(spans, token)
			isOmitting = true
		}
	}
	return replaceSpans(text, spans, func(string) string { return ellipsis })
}

func (m *Masker) isPublicToken(token string) bool {
	if m.publicNames[token] || allowedWords[strings.ToLower(token)] || publicTokenPattern().MatchString(token) ||
		token == "hidden" {
		return true
	}
	// Split compound names, such as shop/api.v3 and api@1.0.0.
	for _, separator := range []string{"@", "/", "=", ".", "-"} {
		if before, after, hasSeparator := strings.CutLast(token, separator); hasSeparator {
			return (before == "" || m.isPublicToken(before)) && m.isPublicToken(after)
		}
	}
	return false
}

// elideObjectDumps elides each object that an error prints in full, such as the pod template of an immutable Job.
func elideObjectDumps(text string) string {
	const maxInlineSize = 60
	var dumps []span
	for offset := 0; offset < len(text); offset++ {
		if text[offset] != '{' && (text[offset] != '[' || !strings.HasSuffix(text[:offset], "map")) {
			continue
		}
		content := (span{offset + 1, findClosingBracket(text, offset)})
		if content.size() > maxInlineSize && strings.Contains(text[content.start:content.end], ":") {
			dumps = append(dumps, content)
			offset = content.end
		}
	}
	return replaceSpans(text, dumps, func(string) string { return ellipsis })
}

// findClosingBracket returns the offset of the bracket that matches the one at open, or len(text) if text is truncated.
func findClosingBracket(text string, open int) int {
	closingBracket, depth := map[byte]byte{'{': '}', '[': ']'}[text[open]], 0
	for offset := open; offset < len(text); offset++ {
		switch text[offset] {
		case '"':
			if text[offset-1] != '\\' {
				offset = findQuotedSpan(text, offset).end
			}
		case text[open]:
			depth++
		case closingBracket:
			depth--
			if depth == 0 {
				return offset
			}
		}
	}
	return len(text)
}
