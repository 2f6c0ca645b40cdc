package record

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"helm.sh/helm/v3/pkg/chart"

	"hrtop/model"
)

// Lookups describes how a chart's templates read Secrets with lookup.
type Lookups struct {
	Calls []LookupCall
	// Outputs are the fields, outside Secrets, to which the templates write data from those calls.
	Outputs []LookupOutput
}

// LookupCall is one call of lookup that may read a Secret.
type LookupCall struct {
	// Namespace and Name are empty unless the argument is a string literal.
	model.Key
	// NamespaceComputed means that the namespace is neither a literal nor .Release.Namespace.
	NamespaceComputed bool
}

// LookupOutput identifies a field by its key, or an env entry by its name. An empty Kind matches every kind.
type LookupOutput struct{ Kind, Key string }

// FindLookups analyzes a chart's own templates. A record does not include those of subcharts.
func FindLookups(templates []*chart.File) Lookups {
	analysis := lookupAnalysis{taintedTemplates: map[string]bool{}}
	// Each pass can taint more named templates, whose callers are analyzed in the next.
	for previousCount := -1; previousCount != len(analysis.taintedTemplates); {
		previousCount = len(analysis.taintedTemplates)
		names := append(slices.Collect(maps.Keys(analysis.taintedTemplates)), "lookup")
		for _, file := range templates {
			isReferenced := func(name string) bool { return bytes.Contains(file.Data, []byte(name)) }
			if file != nil && slices.ContainsFunc(names, isReferenced) {
				analysis.analyzeFile(file)
			}
		}
	}
	return analysis.Lookups
}

// lookupAnalysis is a taint analysis whose source is a lookup of a Secret.
type lookupAnalysis struct {
	Lookups
	taintedTemplates map[string]bool

	// The remaining fields describe the template that is being analyzed.
	name             string
	taintedVariables map[string]bool
	// literalText is the text of the nodes visited so far, excluding template actions.
	literalText strings.Builder
}

func (a *lookupAnalysis) analyzeFile(file *chart.File) {
	tree, trees := parse.New(file.Name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(string(file.Data), "", "", trees); err != nil {
		a.Calls = appendUnique(a.Calls, LookupCall{NamespaceComputed: true})
		return
	}
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		a.name, a.taintedVariables = name, map[string]bool{}
		a.literalText.Reset()
		a.visitList(trees[name].Root, false)
	}
}

func (a *lookupAnalysis) visitList(list *parse.ListNode, dotTainted bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			a.literalText.Write(node.Text)
		case *parse.ActionNode:
			if a.isTainted(node.Pipe, dotTainted) && len(node.Pipe.Decl) == 0 {
				a.recordOutput()
			}
		case *parse.TemplateNode:
			if a.isTainted(node.Pipe, dotTainted) || a.taintedTemplates[node.Name] {
				a.recordOutput()
			}
		case *parse.IfNode:
			a.isTainted(node.Pipe, dotTainted)
			a.visitList(node.List, dotTainted)
			a.visitList(node.ElseList, dotTainted)
		case *parse.WithNode:
			a.visitList(node.List, a.isTainted(node.Pipe, dotTainted))
			a.visitList(node.ElseList, dotTainted)
		case *parse.RangeNode:
			a.visitList(node.List, a.isTainted(node.Pipe, dotTainted))
			a.visitList(node.ElseList, dotTainted)
		}
	}
}

// isTainted reports whether an expression can yield a Secret's data. It records the calls and assignments in it.
func (a *lookupAnalysis) isTainted(node parse.Node, dotTainted bool) (tainted bool) {
	switch node := node.(type) {
	case *parse.PipeNode:
		if node == nil {
			return false
		}
		for _, command := range node.Cmds {
			tainted = a.isTainted(command, dotTainted) || tainted
		}
		for _, variable := range node.Decl {
			a.taintedVariables[variable.Ident[0]] = a.taintedVariables[variable.Ident[0]] || tainted
		}
	case *parse.CommandNode:
		tainted = a.recordCall(node.Args)
		for _, argument := range node.Args {
			tainted = a.isTainted(argument, dotTainted) || tainted
		}
	case *parse.ChainNode:
		return a.isTainted(node.Node, dotTainted)
	case *parse.VariableNode:
		return a.taintedVariables[node.Ident[0]]
	case *parse.StringNode:
		return a.taintedTemplates[node.Text] // The argument of include.
	case *parse.DotNode, *parse.FieldNode:
		return dotTainted
	}
	return tainted
}

// recordCall reports whether a command is "lookup apiVersion kind namespace name" for a kind that may be Secret.
func (a *lookupAnalysis) recordCall(command []parse.Node) bool {
	if function, ok := command[0].(*parse.IdentifierNode); !ok || function.Ident != "lookup" || len(command) < 4 {
		return false
	}
	if kind, isLiteral := getLiteral(command[2]); isLiteral && kind != model.KindSecret {
		return false
	}
	namespace, isLiteral := getLiteral(command[3])
	isReleaseNamespace := strings.HasSuffix(command[3].String(), ".Release.Namespace")
	call := LookupCall{Namespace: namespace, NamespaceComputed: !isLiteral && !isReleaseNamespace}
	if len(command) > 4 { // Otherwise the name is piped in.
		call.Name, _ = getLiteral(command[4])
	}
	a.Calls = appendUnique(a.Calls, call)
	return true
}

func getLiteral(node parse.Node) (text string, isLiteral bool) {
	if literal, ok := node.(*parse.StringNode); ok {
		return strings.Clone(literal.Text), true
	}
	return "", false
}

var (
	// trailingKeyPattern matches a trailing key whose value is unterminated.
	trailingKeyPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([\w.-]+)["']? ?(?:: |=)[^ ,=\n]* ?$`)
	})
	envNamePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`name: ["']?([\w.-]+)["']?,?\s+value: [^\n]*$`)
	})
)

func (a *lookupAnalysis) recordOutput() {
	const contextSize = 300
	a.taintedTemplates[a.name] = true
	text := "\n" + a.literalText.String()
	var kind string
	if _, rest, found := strings.CutLast(text, "\nkind: "); found {
		kind, _, _ = strings.Cut(rest, "\n")
	}
	text = text[max(0, len(text)-contextSize):]
	match := trailingKeyPattern().FindStringSubmatch(text)
	if match != nil && match[1] == "value" {
		match = envNamePattern().FindStringSubmatch(text)
	}
	kind = strings.Trim(kind, " \r\"'")
	if match != nil && match[1] != "name" && kind != model.KindSecret {
		a.Outputs = appendUnique(a.Outputs, LookupOutput{Kind: strings.Clone(kind), Key: strings.Clone(match[1])})
	}
}

func appendUnique[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
