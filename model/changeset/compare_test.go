package changeset

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/textdiff"
)

func formatObject(kind, body string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata:\n  name: api\n%s\n", kind, body)
}

func newPreview(before, after string) *Preview {
	return &Preview{
		From: Side{Documents: record.SplitManifest(before, "shop")},
		To:   Side{Documents: record.SplitManifest(after, "shop")},
	}
}

func TestCompareSides_ClassifiesObjects(t *testing.T) {
	formatDeployment := func(spec string) string { return formatObject("Deployment", "spec: {"+spec+"}") }
	formatOnDeleteSet := func(image string) string {
		return formatObject("DaemonSet", "spec: {updateStrategy: {type: OnDelete}, template: {image: "+image+"}}")
	}
	for name, test := range map[string]struct {
		before, after string
		expected      *Object
	}{
		"laid out anew": {
			formatObject("ConfigMap", "data: {a: b}"), formatObject("ConfigMap", "data:\n  a: \"b\""), nil,
		},
		"added": {"", formatObject("Service", ""), &Object{Op: textdiff.Added}},
		"a new pod template": {
			formatDeployment("template: {image: a}"), formatDeployment("template: {image: b}"),
			&Object{RestartsPods: true},
		},
		"while paused": {
			formatDeployment("template: {image: a}"), formatDeployment("paused: true, template: {image: b}"), &Object{},
		},
		"updated on delete": {formatOnDeleteSet("a"), formatOnDeleteSet("b"), &Object{}},
		"scaled":            {formatDeployment("replicas: 1"), formatDeployment("replicas: 2"), &Object{}},
		"removed":           {formatObject("Service", ""), "", &Object{Op: textdiff.Removed}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPreview(test.before, test.after)
			p.CompareSides(nil)
			var actual *Object
			if len(p.Objects) > 0 {
				actual = &p.Objects[0]
				actual.Ref = model.Ref{}
				actual.APIVersion = ""
			}
			if len(p.Objects) > 1 || !reflect.DeepEqual(actual, test.expected) {
				t.Errorf("got %+v, expected %+v", p.Objects, test.expected)
			}
		})
	}
}

func TestCompareSides_RemovesUnchangedObjectsOnReinstall(t *testing.T) {
	claim := formatObject("PersistentVolumeClaim", "")
	p := newPreview(claim, claim)
	p.Reinstalls = true
	p.CompareSides(nil)
	if len(p.Objects) != 2 || p.Objects[0].Op != textdiff.Removed {
		t.Errorf("got %+v", p.Objects)
	}
}

func TestCompareSides_FindsRandomFields(t *testing.T) {
	formatSecret := func(user, password string) string {
		return formatObject("Secret", fmt.Sprintf("data: {user: %s, password: %s}", user, password))
	}
	p := newPreview(formatSecret("old", "a"), formatSecret("new", "b"))
	p.CompareSides(record.SplitManifest(formatSecret("new", "c"), "shop"))
	if !slices.Equal(p.Objects[0].RandomFields, []string{"data.password"}) {
		t.Errorf("got %+v", p.Objects)
	}
}
