package objectfile

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
)

// FormatError reports content that is not in the expected format. Callers append the accepted formats to the message.
type FormatError struct{ message string }

func (e *FormatError) Error() string { return e.message }

// NewFormatError returns a *FormatError. The arguments must not contain text from a file.
func NewFormatError(format string, arguments ...any) error {
	return &FormatError{fmt.Sprintf(format, arguments...)}
}

// Position is the location of an object in its file.
type Position struct {
	Line int
	// Item is the 1-based index in a List, or 0 outside a List.
	Item int
}

func (p Position) String() string {
	if p.Item > 0 {
		return fmt.Sprintf("item %d of the list at line %d", p.Item, p.Line)
	}
	return fmt.Sprintf("the document at line %d", p.Line)
}

// NewTypeError converts a decoding error to a *FormatError. It names at most two levels of the field's path, since
// deeper keys can be user data.
func NewTypeError(position Position, err error) error {
	semanticErr, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semanticErr.JSONPointer == "" {
		return NewFormatError("%s is not a Kubernetes object", position)
	}
	path := strings.Split(string(semanticErr.JSONPointer), "/")[1:]
	return NewFormatError("%s has the wrong type of value in %s", position, strings.Join(path[:min(2, len(path))], "."))
}
