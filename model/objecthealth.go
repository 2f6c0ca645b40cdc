package model

import (
	"slices"

	"hrtop/model/verdict"
)

// CheckObjectHealth returns the checks of the release's verdict that cover live objects.
func (r *Release) CheckObjectHealth() verdict.Verdict {
	return slices.DeleteFunc(r.ComputeVerdict(), func(check verdict.Check) bool {
		return check.Name != WorkloadsCheck && check.Name != ResourcesCheck
	})
}
