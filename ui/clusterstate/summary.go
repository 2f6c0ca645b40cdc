package clusterstate

import (
	"fmt"
	"math"
	"slices"

	"hrtop/keys"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// maxErrorLines limits the number of failed clusters that FormatErrorList lists.
const maxErrorLines = 3

// Summary formats the combined status of one or more clusters.
type Summary struct {
	entries []*entry
	keyMap  *keys.Map
}

// SummarizeAll returns the Summary of all clusters.
func (m *Model) SummarizeAll() Summary { return Summary{entries: m.entries, keyMap: m.keyMap} }

// SummarizeContext returns the Summary of one context, or of all clusters if no context has that name.
func (m *Model) SummarizeContext(contextName string) Summary {
	summary := m.SummarizeAll()
	if index := slices.Index(m.ListNames(), contextName); index >= 0 {
		summary.entries = m.entries[index : index+1]
	}
	return summary
}

func (s Summary) isMultiCluster() bool { return len(s.entries) > 1 }

// FormatName returns the display name of a single cluster, or else the number of clusters.
func (s Summary) FormatName() string {
	if s.isMultiCluster() {
		return report.FormatCount(len(s.entries), "cluster")
	}
	return s.entries[0].connection.DisplayName
}

// FormatState formats the connection state for the header.
func (s Summary) FormatState() text.Line {
	if !s.isMultiCluster() {
		return s.entries[0].formatState()
	}
	var failedCount, loadingCount int
	var connectedEntries []*entry
	for _, e := range s.entries {
		switch {
		case e.hasFailed():
			failedCount++
		case e.isLoading():
			loadingCount++
		default:
			connectedEntries = append(connectedEntries, e)
		}
	}
	var line text.Line
	if failedCount > 0 {
		line = text.Critical.Render(fmt.Sprintf("✖ %d not connected  ", failedCount))
	}
	if loadingCount > 0 {
		line = text.Join(line, text.Dim.Render(fmt.Sprintf("◌ %d loading  ", loadingCount)))
	}
	if len(connectedEntries) > 0 && !connectedEntries[0].cluster.IsLive() {
		return text.Join(line, connectedEntries[0].formatState())
	}
	return text.Join(line, text.Success.Render(fmt.Sprintf("● %d live ", len(connectedEntries))))
}

// DescribeLimitation returns the first reason why the displayed data is incomplete, or "".
func (s Summary) DescribeLimitation() string {
	for _, e := range s.entries {
		switch limitation := e.describeLimitation(); {
		case limitation == "":
		case s.isMultiCluster() && e.cluster.IsLive():
			return e.cluster.Name() + ": " + limitation
		default:
			return limitation
		}
	}
	if index := slices.IndexFunc(s.entries, (*entry).isLoading); s.isMultiCluster() && index >= 0 {
		return "waiting for " + s.entries[index].cluster.Name()
	}
	return ""
}

// DescribeError returns the connection error of the first cluster, whose status.Err must not be nil.
func (s Summary) DescribeError() string { return s.entries[0].describeError(s.keyMap) }

// FormatErrorNotice formats the connection error of a single cluster that has loaded. It returns nil otherwise:
// the error of a cluster that has never loaded is displayed instead of the list.
func (s Summary) FormatErrorNotice(width int) []text.Line {
	if first := s.entries[0]; s.isMultiCluster() || !first.hasFailed() || !first.isLoaded() {
		return nil
	}
	return text.WrapWithPrefix(text.Critical.Render("✖ "), text.Critical.Render(s.DescribeError()), width)
}

// FormatErrorList formats one line for each failed cluster. It returns nil for a single cluster.
func (s Summary) FormatErrorList(width int) (lines []text.Line) {
	if !s.isMultiCluster() {
		return nil
	}
	failedCount := 0
	for _, e := range s.entries {
		if !e.hasFailed() {
			continue
		}
		failedCount++
		if failedCount <= maxErrorLines {
			line := report.FormatClusterError(e.cluster.Name(), e.summarizeError(s.keyMap), math.MaxInt32)[0]
			lines = append(lines, line.Truncate(width))
		}
	}
	if failedCount > maxErrorLines {
		lines = append(lines, text.Critical.Render(fmt.Sprintf("✖ and %d more", failedCount-maxErrorLines)))
	}
	return lines
}
