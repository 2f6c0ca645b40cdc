package objectfile

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

const (
	// maxDocumentBytes limits the YAML that is parsed at once, since the node tree is many times larger than the text.
	// etcd stores no object over 1.5 MiB.
	maxDocumentBytes = 8 << 20
	// maxAliasBytes limits the total size that aliases expand to.
	maxAliasBytes = 16 << 20
	// maxDepth stops the expansion of a recursive anchor.
	maxDepth = 1000
	// nodeCost is added to the size of each aliased node, so that empty nodes count towards maxAliasBytes.
	nodeCost = 8
)

var errAliasLimit = errors.New("YAML aliases expand beyond the limit of 16 MiB; kubectl get -o yaml writes none")

// booleanLiterals are the YAML 1.1 literals for true and false, which Kubernetes accepts.
var booleanLiterals = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// converter converts YAML to JSON. Unlike sigs.k8s.io/yaml, it rejects duplicate keys and limits the expansion of
// aliases.
type converter struct {
	remainingAliasBytes int
	// firstLine is the line number of the current fragment, and output is its JSON so far.
	firstLine int
	output    []byte
}

// nodeContext describes the path from the root to a node.
type nodeContext struct {
	depth   int
	inAlias bool
}

func (c *converter) convertDocument(source fragment) (value jsonValue, err error) {
	var items []listItem
	if len(source.text) > maxDocumentBytes {
		source, items = splitList(source)
	}
	value.line = source.line
	value.raw, err = c.convertFragment(source)
	if err != nil {
		return value, err
	}
	for _, item := range items {
		raw, err := c.convertFragment(item.convertToDocument())
		if err != nil {
			return value, err
		}
		value.items = append(value.items, raw)
	}
	return value, nil
}

func (c *converter) convertFragment(source fragment) (jsontext.Value, error) {
	if len(source.text) > maxDocumentBytes {
		return nil, NewFormatError(
			"the document at line %d exceeds the limit of 8 MiB for one YAML object",
			source.line,
		)
	}
	c.firstLine = source.line
	c.output = c.output[:0]
	var root, trailingNode yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(source.text))
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return jsontext.Value("null"), nil
	}
	if err == nil {
		err = decoder.Decode(&trailingNode)
	}
	if !errors.Is(err, io.EOF) {
		return nil, c.newSyntaxError(err)
	}
	if err := c.writeNode(root.Content[0], nodeContext{}); err != nil {
		return nil, err
	}
	return bytes.Clone(c.output), nil
}

func (c *converter) newSyntaxError(err error) error {
	// go-yaml reports the line number only in the error's text.
	var line int
	if _, err := fmt.Sscanf(fmt.Sprint(err), "yaml: line %d:", &line); err != nil {
		return NewFormatError("%s is neither YAML nor JSON", Position{Line: c.firstLine})
	}
	return NewFormatError("input is neither YAML nor JSON near line %d", c.firstLine+line-1)
}

func (c *converter) getLine(node *yaml.Node) int { return c.firstLine + node.Line - 1 }

// resolveNode dereferences an alias, and enforces maxAliasBytes and maxDepth.
func (c *converter) resolveNode(node *yaml.Node, parent nodeContext) (*yaml.Node, nodeContext, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
		parent.inAlias = true
	}
	if parent.inAlias {
		c.remainingAliasBytes -= nodeCost + len(node.Value)
		if c.remainingAliasBytes < 0 {
			return nil, parent, errAliasLimit
		}
	}
	parent.depth++
	if parent.depth > maxDepth {
		return nil, parent, NewFormatError("line %d is nested beyond the limit of %d levels", c.getLine(node), maxDepth)
	}
	return node, parent, nil
}

func (c *converter) writeNode(node *yaml.Node, parent nodeContext) error {
	node, parent, err := c.resolveNode(node, parent)
	if err != nil {
		return err
	}
	switch node.Kind {
	case yaml.MappingNode:
		c.output = append(c.output, '{')
		err = c.writeMembers(node, parent, map[string]*yaml.Node{})
		c.output = append(c.output, '}')
		return err
	case yaml.SequenceNode:
		c.output = append(c.output, '[')
		for i, element := range node.Content {
			if i > 0 {
				c.output = append(c.output, ',')
			}
			if err := c.writeNode(element, parent); err != nil {
				return err
			}
		}
		c.output = append(c.output, ']')
		return nil
	default:
		return c.writeScalar(node)
	}
}

// writeMembers writes the keys of mapping, followed by the merged keys that mapping does not override. writtenKeys maps
// each key to the mapping that defined it.
func (c *converter) writeMembers(mapping *yaml.Node, parent nodeContext, writtenKeys map[string]*yaml.Node) error {
	var merged []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		key, _, err := c.resolveNode(mapping.Content[i], parent)
		if err != nil {
			return err
		}
		switch member := mapping.Content[i+1]; {
		case key.Kind != yaml.ScalarNode:
			return NewFormatError("line %d has a key that is not a string", c.getLine(key))
		case key.Tag == "!!merge" && member.Kind == yaml.SequenceNode:
			merged = append(merged, member.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, member)
		case writtenKeys[key.Value] == nil:
			if len(writtenKeys) > 0 {
				c.output = append(c.output, ',')
			}
			writtenKeys[key.Value] = mapping
			c.writeString(key.Value)
			c.output = append(c.output, ':')
			if err := c.writeNode(member, parent); err != nil {
				return err
			}
		case writtenKeys[key.Value] != mapping || parent.inAlias:
			// An overridden key. Duplicates inside an anchor are checked at its definition.
		case parent.depth == 1:
			const format = "line %d repeats a key; " +
				"if a second document starts there, a line with --- is missing before it"
			return NewFormatError(format, c.getLine(key))
		default:
			return NewFormatError("line %d repeats a key", c.getLine(key))
		}
	}
	for _, source := range merged {
		source, parent, err := c.resolveNode(source, parent)
		if err != nil {
			return err
		}
		if source.Kind != yaml.MappingNode {
			return NewFormatError("line %d is merged with <<, but is not a mapping", c.getLine(source))
		}
		if err := c.writeMembers(source, parent, writtenKeys); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) writeScalar(node *yaml.Node) error {
	if boolean, ok := booleanLiterals[node.Value]; ok && node.Style == 0 {
		c.output = fmt.Append(c.output, boolean)
		return nil
	}
	if tag := node.ShortTag(); tag == "!!str" || tag == "!!timestamp" {
		c.writeString(node.Value)
		return nil
	}
	var scalar any
	err := node.Decode(&scalar)
	if err == nil {
		var encoded []byte
		encoded, err = json.Marshal(scalar, jsontext.AllowInvalidUTF8(true))
		c.output = append(c.output, encoded...)
	}
	if err != nil {
		return NewFormatError("line %d has a value that JSON cannot represent", c.getLine(node))
	}
	return nil
}

func (c *converter) writeString(text string) {
	// AppendQuote fails only on invalid UTF-8, which the parser rejects.
	c.output, _ = jsontext.AppendQuote(c.output, text)
}
