package model_test

import (
	"slices"
	"testing"

	"hrtop/model"
)

func TestMatchGlobs_PreservesPatternOrder(t *testing.T) {
	names := []string{"arn:aws:eks:cluster/prod", "prod-eu", "prod-us", "staging"}
	matched, unmatched := model.MatchGlobs(names, []string{"staging", "prod-us", "*prod*", "s.aging"})
	if !slices.Equal(matched, []string{"staging", "prod-us", "arn:aws:eks:cluster/prod", "prod-eu"}) ||
		!slices.Equal(unmatched, []string{"s.aging"}) {
		t.Errorf("matched = %v, unmatched = %v", matched, unmatched)
	}
}
