package text

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Theme renders lines as terminal output. The zero Theme writes no styles.
type Theme struct {
	// ASCII replaces hrtop's Unicode symbols with ASCII characters.
	ASCII     bool
	styles    [roleCount]string
	selection string
}

type palette struct {
	dim, border, accent, success, info, warning, critical, literal, badgeForeground, selection color.Color
}

// NewTheme returns the theme for a config value: dark, light or auto.
func NewTheme(name string) Theme {
	switch name {
	case "dark":
		return newDarkTheme()
	case "light":
		return newLightTheme()
	default:
		return newAdaptiveTheme()
	}
}

// newAdaptiveTheme uses the terminal's 16 ANSI colors, which are legible on its own background.
func newAdaptiveTheme() Theme {
	return palette{
		dim:      lipgloss.BrightBlack,
		border:   lipgloss.BrightBlack,
		accent:   lipgloss.Blue,
		success:  lipgloss.Green,
		info:     lipgloss.Cyan,
		warning:  lipgloss.Yellow,
		critical: lipgloss.Red,
		literal:  lipgloss.Magenta,
	}.buildTheme()
}

// newDarkTheme returns the theme for a dark background.
func newDarkTheme() Theme {
	c := lipgloss.Color
	return palette{
		dim: c("245"), border: c("240"), accent: c("111"), success: c("114"), info: c("80"),
		warning: c("221"), critical: c("203"), literal: c("183"), badgeForeground: c("234"), selection: c("237"),
	}.buildTheme()
}

// newLightTheme returns the theme for a light background.
func newLightTheme() Theme {
	c := lipgloss.Color
	return palette{
		dim: c("242"), border: c("249"), accent: c("26"), success: c("28"), info: c("30"),
		warning: c("130"), critical: c("160"), literal: c("91"), badgeForeground: c("231"), selection: c("254"),
	}.buildTheme()
}

func (p palette) buildTheme() Theme {
	newForeground := func(c color.Color) ansi.Style { return ansi.Style{}.ForegroundColor(c) }
	newBadge := func(c color.Color) ansi.Style {
		if p.badgeForeground == nil {
			return newForeground(c).Reverse(true).Bold()
		}
		return newForeground(p.badgeForeground).BackgroundColor(c).Bold()
	}
	var theme Theme
	for role, style := range map[Role]ansi.Style{
		Dim:    newForeground(p.dim),
		Bold:   ansi.Style{}.Bold(),
		Border: newForeground(p.border), Frame: newForeground(p.accent),
		Accent: newForeground(p.accent).Bold(), Badge: newBadge(p.accent), Hotkey: newForeground(p.accent).Bold(),
		Success: newForeground(p.success), Info: newForeground(p.info),
		Warning: newForeground(p.warning), Critical: newForeground(p.critical),
		Mismatch: newForeground(p.warning).Bold(), Match: newForeground(p.literal).Bold().Underline(true),
		Added: newForeground(p.success), Removed: newForeground(p.critical),
		SyntaxKey: newForeground(p.accent), SyntaxString: newForeground(p.success),
		SyntaxLiteral: newForeground(p.literal),
	} {
		theme.styles[role] = style.String()
	}
	theme.selection = ansi.Style{}.Bold().String()
	if p.selection != nil {
		theme.selection = ansi.Style{}.BackgroundColor(p.selection).String()
	}
	return theme
}

// MarkSelected returns the line with the selection style.
func (l Line) MarkSelected() Line { return Join(Line{{role: selectionRole}}, l) }

// selectionRole is the role of the empty span that starts a selected line.
const selectionRole = roleCount

// Each replacement has the same width as its symbol, which preserves the layout.
var asciiReplacer = strings.NewReplacer(
	"✖", "x", "▲", "!", "✔", "+", "‖", "\"", "●", "*", "○", "o", "◌", "?", "•", "*", "›", ">", "≠", "#",
	"…", "~", "·", "-", "—", "-", "→", ">", "←", "<", "↑", "^", "↓", "v", "■", "#", "×", "x",
	"─", "-", "│", "|", "├", "|", "└", "+", "╭", "+", "╮", "+", "╰", "+", "╯", "+",
)

// Render returns lines as terminal output, joined by newlines.
func (t *Theme) Render(lines ...Line) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		baseStyle := ""
		for _, span := range line {
			if span.role == selectionRole {
				baseStyle = t.selection
				continue
			}
			out.WriteString(baseStyle)
			out.WriteString(t.styles[span.role])
			out.WriteString(span.text)
			if baseStyle != "" || t.styles[span.role] != "" {
				out.WriteString(ansi.ResetStyle)
			}
		}
	}
	if t.ASCII {
		return asciiReplacer.Replace(out.String())
	}
	return out.String()
}
