package textdiff

import (
	"strings"

	"hrtop/model/yamlline"
)

// KeyPath is the stack of YAML keys that enclose a line.
type KeyPath []pathSegment

type pathSegment struct {
	key    string
	column int
}

// PopKeys removes the keys that do not enclose line. A blank line removes none.
func (p KeyPath) PopKeys(line string) KeyPath {
	column := yamlline.MeasureDepth(line)
	for column < len(line) && len(p) > 0 && p[len(p)-1].column >= column {
		p = p[:len(p)-1]
	}
	return p
}

// PushKey appends the key of line if its value is on the following lines.
func (p KeyPath) PushKey(line string) KeyPath {
	if key, ok := yamlline.ParseBlockKey(line); ok {
		return append(p, pathSegment{key, yamlline.MeasureDepth(line)})
	}
	return p
}

// GetLastKey returns the innermost key, or "" for an empty path.
func (p KeyPath) GetLastKey() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1].key
}

func (p KeyPath) String() string {
	keys := make([]string, len(p))
	for i, segment := range p {
		keys[i] = segment.key
	}
	return strings.Join(keys, ".")
}
