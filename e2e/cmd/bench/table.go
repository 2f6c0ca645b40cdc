package main

import (
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"time"
)

// table collects rows of Markdown.
type table [][]string

func (t *table) addRow(cells ...string) {
	log.Print("  ", strings.Join(cells, " | "))
	*t = append(*t, cells)
}

func (t table) printMarkdown(titles ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(titles, " | "), strings.Repeat("---|", len(titles)))
	for _, cells := range t {
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Println()
}

// measurement is a measured value. Zero means that the baseline tool was skipped.
type measurement interface {
	~int64 | ~float64
	fmt.Stringer
}

// addRatio adds a row that compares a measurement with a baseline.
func (t *table) addRatio[F measurement](label string, value F, baselineName string, baseline F, maxRatio float64) {
	target := fmt.Sprintf("≤ %g×", maxRatio)
	if baseline == 0 {
		t.addRow(label, value.String(), baselineName+": skipped", "", target, "skipped")
		return
	}
	result := float64(value) / float64(baseline)
	t.addRow(
		label, value.String(), baselineName+": "+baseline.String(), fmt.Sprintf("%.2g×", result), target,
		formatResult(result <= maxRatio),
	)
}

// addLimit adds a row that compares a measurement with a fixed limit.
func (t *table) addLimit[F measurement](label string, value, limit F) {
	t.addRow(label, value.String(), "", "", "≤ "+limit.String(), formatResult(value <= limit))
}

func formatResult(ok bool) string {
	if ok {
		return "yes"
	}
	return "**no**"
}

type (
	elapsedTime time.Duration
	byteSize    int64
	count       int64
	fraction    float64
)

func (e elapsedTime) String() string {
	if d := time.Duration(e); d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", time.Duration(e).Seconds())
}

func (s byteSize) String() string {
	if s < 1<<20 {
		return fmt.Sprintf("%d B", int64(s))
	}
	return fmt.Sprintf("%d MiB", s>>20)
}

func (c count) String() string { return strconv.FormatInt(int64(c), 10) }

func (s fraction) String() string { return fmt.Sprintf("%.2f%%", float64(s)*100) }

// computePercentile returns the sample at the given quantile, from 0 to 1.
func computePercentile[F measurement](samples []F, quantile float64) F {
	sortedSamples := slices.Sorted(slices.Values(samples))
	return sortedSamples[min(len(sortedSamples)-1, int(quantile*float64(len(sortedSamples))))]
}

func computeMedian[F measurement](samples []F) F { return computePercentile(samples, 0.5) }
