package cli

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestMaskingLogHandler_MasksCredentialsAndEscapesText(t *testing.T) {
	var file strings.Builder
	logger := slog.New(newMaskingLogHandler(&file))
	logger.Debug("request", "path", "/apis?token=tulip-1234", "status", 403, "empty", "", "none", error(nil),
		"error", errors.New("dial https://ci:walnut-77@git.example.com: \x1b[2J\nnext"))
	_, actual, _ := strings.Cut(file.String(), " ")
	const expected = `msg=request path="/apis?token=[hidden]" status=403 ` +
		`error="dial https://ci:[hidden]@git.example.com: \x1b[2J\nnext"` + "\n"
	if actual != expected {
		t.Errorf("log = %q, expected %q", actual, expected)
	}
}
