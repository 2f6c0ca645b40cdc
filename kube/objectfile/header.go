package objectfile

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"time"

	"hrtop/kube"
	"hrtop/model"
)

// ListSuffix is the suffix of every list kind.
const ListSuffix = "List"

// Header holds the fields that identify an object or a list.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Meta       struct {
		model.Key
		Labels          map[string]string `json:"labels"`
		ResourceVersion string            `json:"resourceVersion"`
	} `json:"metadata"`
	Status jsontext.Value   `json:"status"`
	Items  []jsontext.Value `json:"items"`
	// RecordedAt is set only on a complete List that hrtop recorded, such as the demo's.
	RecordedAt time.Time `json:"recordedAt"`

	// Raw is the whole value. It can share memory with the content of the file.
	Raw jsontext.Value `json:"-"`
}

// DecodeHeader decodes the header of raw, which is located at position.
func DecodeHeader(raw jsontext.Value, position Position) (Header, error) {
	header := Header{Raw: raw}
	if err := json.Unmarshal(raw, &header, kube.LenientJSON); err != nil {
		return header, NewTypeError(position, err)
	}
	return header, nil
}

// HasStatus reports whether the object has a non-empty status.
func (h Header) HasStatus() bool { return h.Status.Kind() == '{' && string(h.Status) != "{}" }

// IsList distinguishes a list from a custom resource whose kind ends in "List".
func (h Header) IsList() bool { return strings.HasSuffix(h.Kind, ListSuffix) && h.Meta.Name == "" }
