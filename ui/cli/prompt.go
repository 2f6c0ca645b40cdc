package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"hrtop/ui/textinput"
)

// typeaheadTimeout is the input idle time after which discardTypeahead returns.
const typeaheadTimeout = 300 * time.Millisecond

const (
	ctrlC     = '\x03'
	ctrlD     = '\x04'
	ctrlU     = '\x15'
	escape    = '\x1b'
	backspace = '\x7f'
)

var (
	errPasted      = errors.New("answer contains a bracketed paste")
	errInterrupted = errors.New("interrupted")
)

// prompt reads answers from a terminal in raw mode, since line input does not distinguish typing from pasting.
type prompt struct {
	out io.Writer
	// A goroutine writes to input, because a blocked read cannot be cancelled.
	input <-chan string
}

func newPrompt(in io.Reader, out io.Writer) *prompt {
	input := make(chan string)
	go func() {
		defer close(input)
		buffer := make([]byte, 4096)
		for {
			n, err := in.Read(buffer)
			if err != nil {
				return
			}
			input <- string(buffer[:n])
		}
	}()
	return &prompt{out: out, input: input}
}

// readTerminalAnswer calls readAnswer with terminal in raw mode and bracketed paste enabled.
func (p *prompt) readTerminalAnswer(ctx context.Context, terminal *os.File, question string) (string, error) {
	state, err := term.MakeRaw(terminal.Fd())
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(terminal.Fd(), state) }()
	_, _ = fmt.Fprint(p.out, ansi.SetModeBracketedPaste)
	defer func() { _, _ = fmt.Fprint(p.out, ansi.ResetModeBracketedPaste) }()
	return p.readAnswer(ctx, question)
}

// readAnswer prints question, and returns the next line of input.
func (p *prompt) readAnswer(ctx context.Context, question string) (string, error) {
	if err := p.discardTypeahead(ctx); err != nil {
		return "", err
	}
	if _, err := fmt.Fprint(p.out, question); err != nil {
		return "", err
	}
	defer func() { _, _ = fmt.Fprint(p.out, "\r\n") }()
	answer := textinput.NewConfirmationInput()
	answer.Focus()
	for {
		var inputText string
		select {
		case inputText = <-p.input:
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
		if inputText == "" {
			return "", nil
		}
		if strings.Contains(inputText, ansi.BracketedPasteStart) {
			return "", errPasted
		}
		// Escape sequences, such as arrow keys, are ignored.
		inputText, _, _ = strings.Cut(inputText, string(escape))
		for _, r := range inputText {
			displayedText := answer.Value()
			switch r {
			case ctrlC:
				return "", errInterrupted
			case ctrlD:
				return "", nil
			case '\r', '\n':
				return strings.TrimSpace(answer.Value()), nil
			case ctrlU:
				answer.Reset()
			case backspace, '\b':
				answer.HandleInput(tea.KeyPressMsg{Code: tea.KeyBackspace})
			default:
				answer.HandleInput(tea.KeyPressMsg{Code: r, Text: string(r)})
			}
			p.echoAnswer(displayedText, answer.Value())
		}
	}
}

func (p *prompt) discardTypeahead(ctx context.Context) error {
	for {
		select {
		case inputText, isOpen := <-p.input:
			if strings.ContainsRune(inputText, ctrlC) {
				return errInterrupted
			}
			if !isOpen {
				return nil
			}
		case <-time.After(typeaheadTimeout):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// echoAnswer updates the terminal from displayedText to answer. One of the two is a prefix of the other.
func (p *prompt) echoAnswer(displayedText, answer string) {
	if addedSuffix, isExtended := strings.CutPrefix(answer, displayedText); isExtended {
		_, _ = fmt.Fprint(p.out, addedSuffix)
	} else {
		_, _ = fmt.Fprint(p.out, strings.Repeat("\b \b", len([]rune(displayedText))-len([]rune(answer))))
	}
}
