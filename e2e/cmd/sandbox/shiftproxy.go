package main

import (
	"bytes"
	"log"
	"net/http"
	"strings"
)

const jsonMediaType = "application/json"

// serveShiftedResponse is a proxy.Hook that shifts the timestamps in the API server's responses. Timestamps after
// staging are unchanged.
func (s shift) serveShiftedResponse(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	// Only uncompressed JSON can be shifted. A client that prefers protobuf also accepts JSON.
	r.Header.Del("Accept-Encoding")
	if accept := r.Header.Get("Accept"); strings.Contains(accept, jsonMediaType) {
		r.Header.Set("Accept", accept[strings.Index(accept, jsonMediaType):])
	}
	shifting := &shiftingWriter{ResponseWriter: w, shift: s}
	upstream.ServeHTTP(shifting, r)
	if err := shifting.flushBytes(len(shifting.buffer)); err != nil {
		log.Print("sandbox: ", err)
	}
}

// shiftingWriter forwards JSON in complete lines, because a watch sends one event per line.
type shiftingWriter struct {
	http.ResponseWriter
	shift  shift
	buffer []byte
}

// Unwrap lets the proxy flush, and hijack the connection of a port-forward.
func (w *shiftingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *shiftingWriter) WriteHeader(status int) {
	w.Header().Del("Content-Length")
	w.ResponseWriter.WriteHeader(status)
}

func (w *shiftingWriter) Write(data []byte) (int, error) {
	if !strings.HasPrefix(w.Header().Get("Content-Type"), jsonMediaType) {
		return w.ResponseWriter.Write(data)
	}
	w.buffer = append(w.buffer, data...)
	return len(data), w.flushBytes(bytes.LastIndexByte(w.buffer, '\n') + 1)
}

// flushBytes shifts and writes the first n buffered bytes.
func (w *shiftingWriter) flushBytes(n int) error {
	if n == 0 {
		return nil
	}
	shifted, err := w.shift.shiftJSON(w.buffer[:n])
	w.buffer = w.buffer[n:]
	if err == nil {
		_, err = w.ResponseWriter.Write(shifted)
	}
	return err
}
