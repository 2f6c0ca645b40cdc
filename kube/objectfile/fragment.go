package objectfile

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"regexp"

	"hrtop/kube"
)

// fragment is a range of a file's content.
type fragment struct {
	text []byte
	// line is the 1-based number of the first line of text.
	line int
}

// jsonValue is an object, a List or an array.
type jsonValue struct {
	raw  jsontext.Value
	line int
	// items holds the items of a List that splitList extracted for separate conversion. raw omits them.
	items []jsontext.Value
}

// jsonStartPattern requires a quoted key, since YAML's flow style also starts with a brace.
var jsonStartPattern = regexp.MustCompile(`^\s*(\[|\{\s*")`)

// visitValues calls visit for the one YAML value of the fragment, or for each of its concatenated JSON values.
func (f fragment) visitValues(yamlConverter *converter, visit func(jsonValue) error) error {
	if jsonStartPattern.Match(f.text) {
		return f.visitJSONValues(visit)
	}
	value, err := yamlConverter.convertDocument(f)
	if err != nil || value.raw.Kind() == 'n' {
		return err
	}
	return visit(value)
}

func (f fragment) visitJSONValues(visit func(jsonValue) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(f.text), jsontext.AllowInvalidUTF8(true))
	countedOffset, line := int64(0), f.line
	findLine := func(offset int64) int {
		offset = min(max(offset, countedOffset), int64(len(f.text)))
		line += bytes.Count(f.text[countedOffset:offset], []byte("\n"))
		countedOffset = offset
		return line
	}
	for {
		raw, err := decoder.ReadValue()
		syntaxErr, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return NewFormatError("input is truncated: the JSON ends at line %d", findLine(int64(len(f.text))))
		case isSyntaxError && errors.Is(err, jsontext.ErrDuplicateName):
			return NewFormatError("line %d repeats a key", findLine(syntaxErr.ByteOffset))
		case isSyntaxError:
			return NewFormatError("input is not valid JSON at line %d", findLine(syntaxErr.ByteOffset))
		case err != nil:
			return NewFormatError("input is not valid JSON")
		}
		end := decoder.InputOffset()
		start := end - int64(len(raw))
		if err := visit(jsonValue{raw: f.text[start:end], line: findLine(start)}); err != nil {
			return err
		}
	}
}

// decodeHeader treats an array as a List.
func (v jsonValue) decodeHeader() (Header, error) {
	position := Position{Line: v.line}
	if v.raw.Kind() == '[' {
		header := Header{Kind: ListSuffix}
		if err := json.Unmarshal(v.raw, &header.Items, kube.LenientJSON); err != nil {
			return header, NewTypeError(position, err)
		}
		return header, nil
	}
	header, err := DecodeHeader(v.raw, position)
	if v.items != nil {
		header.Items = v.items
	}
	return header, err
}
