package cli

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestPrompt_DiscardsTypeaheadAndPaste(t *testing.T) {
	for name, test := range map[string]struct {
		typeahead string
		typed     []string
		answer    string
		err       error
	}{
		"typed":           {typed: []string{"y", "x", "\x7f", "\x1b[A", "\r"}, answer: "y"},
		"typed ahead":     {typeahead: "y\n", typed: []string{"n", "\r"}, answer: "n"},
		"begun ahead":     {typeahead: "y", typed: []string{"\r"}},
		"in one packet":   {typed: []string{"y\r"}, answer: "y"},
		"bracketed paste": {typed: []string{"\x1b[200~y\x1b[201~"}, err: errPasted},
		"interrupted":     {typed: []string{"y", "\x03"}, err: errInterrupted},
		"closed":          {typed: []string{"y"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			in, inputWriter := io.Pipe()
			go func() {
				defer func() { _ = inputWriter.Close() }()
				if test.typeahead != "" {
					_, _ = io.WriteString(inputWriter, test.typeahead)
				}
				for _, keys := range test.typed {
					time.Sleep(time.Second)
					_, _ = io.WriteString(inputWriter, keys)
				}
			}()
			answer, err := newPrompt(in, io.Discard).readAnswer(t.Context(), "?")
			if answer != test.answer || !errors.Is(err, test.err) {
				t.Errorf("%s: answer = %q, err = %v", name, answer, err)
			}
		})
	}
}
