package repair

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/model"
)

// RewriteRecord removes or migrates the kinds in a stored manifest that the API server no longer serves.
const RewriteRecord model.RepairKind = "rewrite record"

func init() {
	registerDefinition(Definition{
		Kind:      RewriteRecord,
		Operation: MigrateRecord,
		FormatAdvice: func(repair model.Repair) string {
			return fmt.Sprintf("Set a copy of v%d aside and take that API out of its manifest, then try again.",
				repair.Revision)
		},
		FormatStep: func(repair model.Repair) string {
			var moves []string
			for _, move := range repair.Migrations {
				moves = append(moves, move.String())
			}
			return fmt.Sprintf("In the manifest of v%d, %s", repair.Revision, strings.Join(moves, ", "))
		},
	})
}

// NewRewriteRecord returns the repair for unservedKinds in the manifest of revision. A kind that servedKinds has at
// another version is migrated, since removal from the manifest would orphan its objects.
func NewRewriteRecord(revision int, unservedKinds, servedKinds []schema.GroupVersionKind) model.Repair {
	repair := model.Repair{Kind: RewriteRecord, Revision: revision, Effect: "No live object is touched."}
	for _, kind := range unservedKinds {
		move := model.APIMigration{
			Kind: kind.Kind, From: kind.GroupVersion().String(), To: findServedVersion(kind, servedKinds),
		}
		repair.Migrations = append(repair.Migrations, move)
	}
	return repair
}

// findServedVersion returns the apiVersion that replaces the one of kind, or "".
func findServedVersion(kind schema.GroupVersionKind, servedKinds []schema.GroupVersionKind) string {
	groups := []string{kind.Group}
	if kind.Group == "extensions" {
		groups = []string{"apps", "networking.k8s.io", "policy"} // The kinds of extensions moved to these groups.
	}
	for _, group := range groups {
		for _, candidate := range servedKinds {
			if candidate.Group == group && candidate.Kind == kind.Kind {
				return candidate.GroupVersion().String()
			}
		}
	}
	return ""
}
