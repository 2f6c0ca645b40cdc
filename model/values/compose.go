package values

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"
	"sigs.k8s.io/yaml"

	"hrtop/model"
)

// Source is one valuesFrom entry with the referenced data.
type Source struct {
	model.ValuesRef
	Data string
	// Absent means that the object or its key does not exist. ReadError is set if the object could not be read.
	Absent    bool
	ReadError string
}

// Key returns the key of the object that holds the values.
func (s Source) Key() string { return cmp.Or(s.ValuesKey, "values.yaml") }

// IsSecret reports whether Kind is model.KindSecret.
func (s Source) IsSecret() bool { return s.Kind == model.KindSecret }

// HasData reports whether Data holds the source's content.
func (s Source) HasData() bool { return !s.Absent && s.ReadError == "" }

func (s Source) String() string {
	if s.ValuesKey == "" {
		return s.Kind + " " + s.Name
	}
	return fmt.Sprintf("%s %s (%s)", s.Kind, s.Name, s.ValuesKey)
}

// Layer contains the values from one source, or the inline values.
type Layer struct {
	// Source is nil for the inline values.
	Source *Source
	Values Tree
	// Invalid means that the source was read and does not parse.
	Invalid bool

	leaves map[Path]string
}

// Desired contains the values that a reconcile would supply to Helm.
type Desired struct {
	Values Tree
	// Layers are in the order of merging, inline values last.
	Layers []Layer
	// SourceErrors describes the unreadable, absent and invalid sources, which Values omits.
	SourceErrors []string
}

// Compose merges valuesFrom and the inline values, given as JSON, as helm-controller does.
func Compose(inlineJSON []byte, sources []Source) *Desired {
	desired := &Desired{}
	inline, err := DecodeJSON(inlineJSON)
	if err != nil {
		desired.SourceErrors = append(desired.SourceErrors, "The inline values are not a map.")
	}
	inlineLayer := newLayer(nil, Clone(inline))
	for i := range sources {
		source := &sources[i]
		var sourceValues Tree
		var err error
		switch {
		case source.ReadError != "":
			desired.SourceErrors = append(
				desired.SourceErrors, fmt.Sprintf("%s cannot be read: %s.", source, source.ReadError),
			)
		case source.Absent && !source.Optional:
			desired.SourceErrors = append(
				desired.SourceErrors, fmt.Sprintf("%s does not exist or lacks the key %s.", source, source.Key()),
			)
		case source.Absent:
		case source.TargetPath != "":
			// Flux merges the inline values first and then writes into the shared maps, so a nested targetPath
			// overrides them. Use the same order.
			desired.Values, sourceValues = Merge(desired.Values, inline), Tree{}
			err = errors.Join(
				source.setTargetPath(desired.Values, source.Data), source.setTargetPath(sourceValues, source.Data),
			)
		default:
			err = yaml.Unmarshal([]byte(source.Data), &sourceValues)
			desired.Values = Merge(desired.Values, Clone(sourceValues))
		}
		layer := newLayer(source, sourceValues)
		layer.Invalid = err != nil
		if layer.Invalid {
			// The parser's message would quote the content.
			desired.SourceErrors = append(desired.SourceErrors, fmt.Sprintf("%s does not parse.", source))
		}
		desired.Layers = append(desired.Layers, layer)
	}
	desired.Values = Merge(desired.Values, inline)
	desired.Layers = append(desired.Layers, inlineLayer)
	return desired
}

func newLayer(source *Source, tree Tree) Layer {
	layer := Layer{Source: source, Values: tree, leaves: map[Path]string{}}
	for path, leaf := range WalkLeaves(tree) {
		layer.leaves[path] = FormatLeaf(leaf)
	}
	return layer
}

// Clone returns a deep copy of tree.
func Clone(tree Tree) Tree { return cloneValue(tree).(Tree) }

func cloneValue(value any) any {
	switch value := value.(type) {
	case Tree:
		copied := make(Tree, len(value))
		for key, child := range value {
			copied[key] = cloneValue(child)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, child := range value {
			copied[i] = cloneValue(child)
		}
		return copied
	default:
		return value
	}
}

var literalEscaper = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// setTargetPath writes value at the source's targetPath, in the syntax of helm --set.
func (s Source) setTargetPath(tree Tree, value string) error {
	isQuotedBy := func(quote string) bool { return strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) }
	switch {
	case s.Literal:
		return strvals.ParseIntoString(s.TargetPath+"="+literalEscaper.Replace(value), tree)
	case isQuotedBy(`'`) || isQuotedBy(`"`):
		return strvals.ParseIntoString(s.TargetPath+"="+strings.Trim(value, `'"`), tree)
	default:
		return strvals.ParseInto(s.TargetPath+"="+value, tree)
	}
}

// ParseTargetPath returns the path that targetPath names, which is known even when the source cannot be read.
func (s Source) ParseTargetPath() (Path, bool) {
	if tree := (Tree{}); s.TargetPath != "" && s.setTargetPath(tree, "x") == nil {
		for path := range WalkLeaves(tree) {
			return path, true
		}
	}
	return "", false
}

// FindOrigin returns the name of the layer that sets leaf at path, or "".
func (d *Desired) FindOrigin(path Path, leaf any) string {
	for _, layer := range slices.Backward(d.Layers) {
		if value, ok := layer.leaves[path]; !ok || value != FormatLeaf(leaf) {
			continue
		}
		if layer.Source == nil {
			return "inline"
		}
		return layer.Source.String()
	}
	return ""
}

// IsInvalid reports whether Flux is certain to fail on these values. Sources that hrtop cannot read are ignored.
func (d *Desired) IsInvalid() bool {
	return slices.ContainsFunc(d.Layers, func(layer Layer) bool {
		return layer.Invalid || (layer.Source != nil && layer.Source.Absent && !layer.Source.Optional)
	})
}

// ListChangedSources returns the sources of the values that differ from previousValues. If there are none it returns
// all sources, because any source may have removed a key.
func (d *Desired) ListChangedSources(previousValues Tree) (names []string) {
	oldLeaves, origins := newLayer(nil, previousValues).leaves, map[string]bool{}
	for path, leaf := range WalkLeaves(d.Values) {
		if old, wasSet := oldLeaves[path]; !wasSet || old != FormatLeaf(leaf) {
			origins[d.FindOrigin(path, leaf)] = true
		}
	}
	for _, layer := range d.Layers {
		if layer.Source != nil && !slices.Contains(names, layer.Source.String()) {
			names = append(names, layer.Source.String())
		}
	}
	changed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !origins[name] })
	if len(changed) > 0 {
		return changed
	}
	return names
}
