package record

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"

	"hrtop/model"
)

// MarkFailed returns a payload with its status set to failed and its description replaced. It edits the JSON in place,
// because a round trip through Helm 3's types would drop Helm 4's fields.
func MarkFailed(data []byte, description string) ([]byte, error) {
	raw, err := decompressPayload(data)
	if err != nil {
		return nil, err
	}
	if !jsontext.Value(raw).IsValid(lenientOptions) {
		return nil, errors.New("the payload is not valid JSON")
	}
	raw, found, err := replaceMember(raw, "info", func(info []byte) ([]byte, error) {
		info, err := setString(info, "status", string(model.Failed))
		if err != nil {
			return nil, err
		}
		return setString(info, "description", description)
	})
	if err != nil {
		return nil, fmt.Errorf("editing the payload's JSON: %w", err)
	}
	if !found {
		return nil, errors.New("the payload is missing its info field")
	}
	return compressPayload(raw)
}

// replaceMember replaces the value of each member called name with the result of edit, and preserves all other bytes.
func replaceMember(
	object []byte, name string, edit func([]byte) ([]byte, error),
) (edited []byte, found bool, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), lenientOptions)
	if openToken, err := decoder.ReadToken(); err != nil || openToken.Kind() != '{' {
		return nil, false, errors.New("expected a JSON object")
	}
	copied := 0
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadToken()
		if err != nil {
			return nil, false, err
		}
		matches := key.String() == name
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, false, err
		}
		if !matches {
			continue
		}
		replacement, err := edit(value)
		if err != nil {
			return nil, false, err
		}
		end := int(decoder.InputOffset())
		edited = append(append(edited, object[copied:end-len(value)]...), replacement...)
		copied, found = end, true
	}
	return append(edited, object[copied:]...), found, nil
}

func setString(object []byte, name, value string) ([]byte, error) {
	quoted, err := jsontext.AppendQuote(nil, value)
	if err != nil {
		return nil, err
	}
	edited, found, err := replaceMember(object, name, func([]byte) ([]byte, error) { return quoted, nil })
	if err != nil || found {
		return edited, err
	}
	member := fmt.Appendf(nil, "%q:%s", name, quoted)
	if bytes.ContainsRune(object, '"') {
		member = append(member, ',')
	}
	return slices.Concat(object[:1], member, object[1:]), nil
}

// compressPayload compresses at Helm's level, BestCompression, because a Secret is limited to 1 MiB.
func compressPayload(raw []byte) ([]byte, error) {
	var compressedData bytes.Buffer
	writer, err := gzip.NewWriterLevel(&compressedData, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	if _, err := writer.Write(raw); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode(nil, compressedData.Bytes()), nil
}
