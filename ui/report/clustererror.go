package report

import "hrtop/ui/text"

// FormatClusterError formats the error of one of several clusters.
func FormatClusterError(contextName, message string, width int) []text.Line {
	return text.WrapWithPrefix(
		text.Critical.Render("✖ "),
		text.Join(text.Bold.Render(contextName+": "), text.Critical.Render(message)),
		width,
	)
}
