package diagnose

import (
	"fmt"
	"strings"

	"hrtop/model"
)

// describeStatus describes the HelmRelease's state and latest revision.
func (c *ruleContext) describeStatus() string {
	if c.hr == nil {
		return ""
	}
	latest := c.hr.GetLatestSnapshot()
	if latest.Revision == 0 {
		return "Status is " + c.hr.SummarizeState() + " and names no revision."
	}
	return fmt.Sprintf("Status is %s and names %s.",
		c.hr.SummarizeState(), strings.TrimSpace(fmt.Sprintf("v%d %s", latest.Revision, latest.Status)))
}

// describeRecord describes a record's status label and its writer.
func (c *ruleContext) describeRecord(record *model.Record) string {
	return fmt.Sprintf("Secret %s says %s, set by %s %s.",
		record.Key(), record.Label, model.FormatWriterName(record.Writer), c.formatRelativeTime(record.WriteTime))
}

// describeCondition formats one of the HelmRelease's conditions as a masked line of evidence.
func (c *ruleContext) describeCondition(condition model.Condition) string {
	return formatCondition(condition, c.getMaskedMessage(condition))
}

func formatCondition(condition model.Condition, masked string) string {
	if condition.Message == "" {
		return ""
	}
	return fmt.Sprintf("%s=%s (%s): %s", condition.Type, condition.Status, condition.Reason, masked)
}

// getMaskedMessage returns the masked message of condition, without the Helm log that legacy controllers append.
func (c *ruleContext) getMaskedMessage(condition model.Condition) string {
	condition.Message, _, _ = strings.Cut(condition.Message, "\n\nLast Helm logs:")
	return collapseWhitespace(c.RedactCondition(condition))
}

func collapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

// truncateSummary truncates message for a summary. The evidence contains the full text.
func truncateSummary(message string) string { return truncateSentence(message, 160) }

// truncateError is truncateSummary with a higher limit, for errors that end with their cause.
func truncateError(message string) string { return truncateSentence(message, 400) }

func truncateSentence(message string, limit int) string {
	if runes := []rune(message); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return strings.TrimSuffix(message, ".") + "."
}
