// Package record reads and edits the payload of a Helm storage Secret.
package record

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
)

// MaxSize is the maximum decompressed size of a payload. Real payloads are at most a few MiB.
const MaxSize = 64 << 20

// initialReadLimit is the number of bytes decompressed into memory before the total size is checked.
const initialReadLimit = 4 << 20

// ErrTooLarge means that a payload's decompressed size exceeds MaxSize.
var ErrTooLarge = errors.New("the payload inflates past 64 MiB")

// lenientOptions accepts the same JSON as Helm's decoder.
var lenientOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var gzipMagic = []byte{0x1f, 0x8b, 0x08}

// HasPayloadPrefix reports whether data starts with the base64 encoding of a gzip header or of a JSON object.
func HasPayloadPrefix(data []byte) bool {
	return bytes.HasPrefix(data, []byte("H4sI")) || bytes.HasPrefix(data, []byte("eyJ"))
}

// helm4Release extends Helm 3's release type with Helm 4's fields.
type helm4Release struct {
	release.Release
	ApplyMethod string `json:"apply_method"`
}

// Decode reads the value of a storage Secret's release key.
func Decode(data []byte) (*Payload, error) {
	raw, err := decompressPayload(data)
	if err != nil {
		return nil, err
	}
	var stored helm4Release
	if err := json.Unmarshal(raw, &stored, lenientOptions); err != nil {
		return nil, describeJSONError(err)
	}
	switch {
	case stored.Info == nil:
		return nil, errors.New("the payload is missing its info field")
	case stored.Info.Status == "":
		return nil, errors.New("the payload is missing its info.status field")
	case stored.Name == "":
		return nil, errors.New("the payload is missing its name field")
	case stored.Chart == nil || stored.Chart.Metadata == nil:
		return nil, errors.New("the payload is missing its chart.metadata field")
	}
	// Drop the templates and files, which are often most of a record and are never displayed.
	size := len(raw) - base64.StdEncoding.EncodedLen(sumFileSizes(stored.Chart))
	lookups := FindLookups(stored.Chart.Templates)
	stored.Chart = &chart.Chart{Metadata: stored.Chart.Metadata, Values: stored.Chart.Values}
	return &Payload{stored: stored, size: max(size, len(stored.Manifest)), lookups: lookups}, nil
}

func sumFileSizes(c *chart.Chart) int {
	size := len(c.Schema)
	for _, files := range [][]*chart.File{c.Templates, c.Files} {
		for _, file := range files {
			if file != nil {
				size += len(file.Data)
			}
		}
	}
	return size
}

// describeJSONError returns the position of a JSON error. The library's own message can quote a secret value.
func describeJSONError(err error) error {
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the payload is not valid JSON at byte %d", syntaxErr.ByteOffset)
	}
	if semanticErr, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the payload's JSON has the wrong type of value at %.80q", semanticErr.JSONPointer)
	}
	return errors.New("the payload is not valid JSON")
}

// decompressPayload returns a payload's JSON. Like Helm, it accepts a payload that is not compressed.
func decompressPayload(data []byte) ([]byte, error) {
	if len(data) == 0 {
		return nil, errors.New("the payload is empty")
	}
	compressedData, err := base64.StdEncoding.AppendDecode(nil, data)
	if err != nil {
		return nil, fmt.Errorf("the payload is not base64: %w", err)
	}
	if !bytes.HasPrefix(compressedData, gzipMagic) {
		return compressedData, nil
	}
	raw, err := gunzip(compressedData)
	if err != nil && !errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("the payload's gzip data is broken: %w", err)
	}
	return raw, err
}

func gunzip(compressedData []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressedData))
	if err != nil {
		return nil, err
	}
	raw := bytes.NewBuffer(make([]byte, 0, min(readTrailerSize(compressedData), initialReadLimit)+bytes.MinRead))
	if readSize, err := raw.ReadFrom(io.LimitReader(reader, initialReadLimit)); err != nil ||
		readSize < initialReadLimit {
		return raw.Bytes(), err
	}

	// Count the remaining bytes without buffering, so that a gzip bomb cannot exhaust memory.
	rest, err := io.Copy(io.Discard, io.LimitReader(reader, MaxSize-initialReadLimit+1))
	if err != nil {
		return nil, err
	}
	if initialReadLimit+rest > MaxSize {
		return nil, ErrTooLarge
	}
	if err := reader.Reset(bytes.NewReader(compressedData)); err != nil {
		return nil, err
	}
	data := make([]byte, initialReadLimit+rest)
	_, err = io.ReadFull(reader, data)
	return data, err
}

// readTrailerSize returns the size in the gzip trailer, which is only a hint.
func readTrailerSize(compressedData []byte) uint32 {
	return binary.LittleEndian.Uint32(compressedData[len(compressedData)-4:])
}
