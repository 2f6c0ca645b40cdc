package cli

import (
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"hrtop/model/secret"
)

// startLog appends debug logs to a file with mode 0600, which stays open until the process exits.
func startLog(cmd *cobra.Command, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("cannot open the log file: %w", err)
	}
	slog.SetDefault(slog.New(newMaskingLogHandler(file)))
	// SetDefault also redirects the log package, whose messages from libraries can quote a manifest.
	log.SetOutput(io.Discard)
	// The arguments are not logged, since they can contain a token.
	slog.Debug("start", "version", cmd.Root().Version, "command", cmd.CommandPath())
	return nil
}

// newMaskingLogHandler masks credential patterns. Callers have already masked a release's own secrets.
func newMaskingLogHandler(file io.Writer) slog.Handler {
	masker := secret.NewMaskerBuilder(nil, nil).Build()
	maskAttr := func(_ []string, attr slog.Attr) slog.Attr {
		switch kind := attr.Value.Kind(); {
		case attr.Key == slog.LevelKey, attr.Value.Any() == nil, attr.Value.String() == "":
			return slog.Attr{}
		case kind == slog.KindString, kind == slog.KindAny:
			return slog.String(attr.Key, masker.MaskText(attr.Value.String()))
		default:
			return attr
		}
	}
	return slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: maskAttr})
}
