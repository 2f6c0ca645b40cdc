// Package objectfile reads Kubernetes objects from YAML and JSON files, within limits on size, depth and aliases.
//
// A file can contain Secrets, so no error includes file content. Parser errors can include it, and are never wrapped.
package objectfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hrtop/model/yamldoc"
)

// MaxSize is the limit on the total size of the files of one call, in bytes.
const MaxSize = 128 << 20

var errTooLarge = errors.New("input exceeds the limit of 128 MiB; save fewer namespaces, or use hrtop snapshot")

// Document is one top-level value of a file: an object, a List or an array.
type Document struct {
	Header
	// File is the path of the file, or "standard input".
	File string
	Line int
}

// ReadPaths calls visit for each document of the files and directories in paths, and of stdin for "-".
// It stops at the first error.
func ReadPaths(paths []string, stdin *os.File, visit func(Document) error) error {
	files, err := expandPaths(paths)
	if err != nil {
		return err
	}
	r := newReader(visit)
	for _, path := range files {
		if err := r.readFile(path, stdin); err != nil {
			return fmt.Errorf("cannot read %s: %w", formatPath(path), err)
		}
	}
	return nil
}

// ReadStream calls visit for each document of input. It stops at the first error.
func ReadStream(input io.Reader, visit func(Document) error) error {
	return newReader(visit).readStream(input, "")
}

// reader applies the limits across several files.
type reader struct {
	remainingBytes int64
	converter      converter
	visit          func(Document) error
}

func newReader(visit func(Document) error) *reader {
	return &reader{remainingBytes: MaxSize, converter: converter{remainingAliasBytes: maxAliasBytes}, visit: visit}
}

func (r *reader) readFile(path string, stdin *os.File) error {
	file := stdin
	if path != "-" {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
	}
	if info, err := file.Stat(); err == nil && info.Size() > r.remainingBytes {
		return errTooLarge
	}
	return r.readStream(file, formatPath(path))
}

func (r *reader) readStream(input io.Reader, fileName string) error {
	limitedReader := &io.LimitedReader{R: input, N: r.remainingBytes + 1}
	stream, err := io.ReadAll(transform.NewReader(limitedReader, unicode.BOMOverride(transform.Nop)))
	r.remainingBytes = limitedReader.N - 1
	if r.remainingBytes < 0 {
		return errTooLarge
	}
	if err != nil {
		return err
	}

	isEmpty := true
	visitValue := func(value jsonValue) error {
		isEmpty = false
		header, err := value.decodeHeader()
		if err != nil {
			return err
		}
		return r.visit(Document{Header: header, File: fileName, Line: value.line})
	}
	line := 1
	for text := range yamldoc.Split(stream, yamldoc.Standard) {
		if err := (fragment{text, line}).visitValues(&r.converter, visitValue); err != nil {
			return err
		}
		line += bytes.Count(text, []byte("\n"))
	}
	if isEmpty {
		return NewFormatError("input is empty")
	}
	return nil
}
