// Package proptest runs property tests on a fixed seed, so that they are repeatable. Pass -rapid.seed=0 for new cases.
package proptest

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check runs rapid.Check with seed 1, unless -rapid.seed is set.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	hasSeed := false
	flag.Visit(func(f *flag.Flag) { hasSeed = hasSeed || f.Name == "rapid.seed" })
	if !hasSeed {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
