package model

import (
	"fmt"
	"time"
)

// timestampResolution is the resolution of Kubernetes timestamps.
const timestampResolution = time.Second

// Duration is a duration string in time.ParseDuration syntax, as in Flux's specs.
type Duration string

// ParseOr returns the parsed duration, or fallback if d is empty or malformed.
func (d Duration) ParseOr(fallback time.Duration) time.Duration {
	if d == "" {
		return fallback
	}
	parsed, err := time.ParseDuration(string(d))
	if err != nil {
		return fallback
	}
	return parsed
}

// MaxTime returns the later of two times.
func MaxTime(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// FormatDuration formats d in a single unit: 40s, 47m, 5h, 3d.
func FormatDuration(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, d/time.Second))
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// FormatAge formats the time elapsed since timestamp. The result changes at most once a minute, which avoids redraws.
func FormatAge(timestamp, now time.Time) string {
	switch {
	case timestamp.IsZero():
		return ""
	case now.Sub(timestamp) < time.Minute:
		return "<1m"
	default:
		return FormatDuration(now.Sub(timestamp))
	}
}

// FormatRelativeTime formats the age of timestamp as a phrase, such as "5h ago".
func FormatRelativeTime(timestamp, now time.Time) string {
	switch {
	case timestamp.IsZero():
		return "at an unknown time"
	case now.Sub(timestamp) < time.Minute:
		return "just now"
	default:
		return FormatAge(timestamp, now) + " ago"
	}
}
