package confirm

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
)

const (
	// Keys more than maxKeyInterval apart are not part of the same text.
	maxKeyInterval = 2 * time.Second
	// The bounds of the idle period that indicates the end of typing.
	minIdleTimeout, maxIdleTimeout = time.Second, 3 * time.Second
)

// computeIdleTimeout returns an idle period longer than any pause within a word typed at the given key interval.
func computeIdleTimeout(interval time.Duration) time.Duration {
	if interval > maxKeyInterval {
		return minIdleTimeout
	}
	return min(max(2*interval, minIdleTimeout), maxIdleTimeout)
}

// TypingDetector distinguishes a deliberate action key from the same letter in typed text.
type TypingDetector struct {
	lastKeyTime time.Time
	// hasText means that the current key sequence contains a character that is not bound to a movement or mark command.
	hasText         bool
	longestInterval time.Duration
}

// RecordKey records a key and its command in the list scope. It returns the idle period that a dialog opened by the key
// requires, or 0.
func (t *TypingDetector) RecordKey(keyPress tea.KeyPressMsg, command keys.Command) (idleTimeout time.Duration) {
	interval := time.Since(t.lastKeyTime)
	if interval > maxKeyInterval || (keyPress.Text == "" && keyPress.Code != tea.KeyBackspace) {
		*t = TypingDetector{}
	}
	if t.hasText {
		t.longestInterval = max(t.longestInterval, interval)
		idleTimeout = computeIdleTimeout(t.longestInterval)
	}
	t.lastKeyTime = time.Now()
	t.hasText = t.hasText || (keyPress.Text != "" && !isMovement(command) && command != keys.Mark)
	return idleTimeout
}

func isMovement(command keys.Command) bool {
	switch command {
	case keys.Up, keys.Down, keys.Top, keys.Bottom, keys.PageUp, keys.PageDown:
		return true
	default:
		return false
	}
}
