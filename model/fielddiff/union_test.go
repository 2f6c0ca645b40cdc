package fielddiff

import (
	"reflect"
	"slices"
	"testing"
)

func TestFindUnionConflict_FindsOldMember(t *testing.T) {
	for _, test := range []struct{ name, desired, live, field, pointer, key, value string }{
		{
			"a defaulted strategy", "spec: {strategy: {type: Recreate}}",
			"spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}",
			"spec.strategy.rollingUpdate", "/spec/strategy", "rollingUpdate", "type: Recreate",
		},
		{
			"a probe, in a list of another order", "spec: {containers: [{name: main, probe: {tcpSocket: {port: 1}}}]}",
			"spec: {containers: [{name: proxy}, {name: main, probe: {httpGet: {port: 1}, periodSeconds: 10}}]}",
			"spec.containers[0].probe.tcpSocket", "/spec/containers/1/probe", "httpGet", "tcpSocket: {port: 1}",
		},
		{
			"a variable's value", "spec: {env: [{name: A, valueFrom: {fieldRef: {}}}]}",
			"spec: {env: [{name: A, value: x}]}",
			"spec.env[0].valueFrom", "/spec/env/0", "value", "{name: A, valueFrom: {fieldRef: {}}}",
		},
		{
			name: "the manifest has both", desired: "spec: {strategy: {type: Recreate, rollingUpdate: {}}}",
			live: "spec: {strategy: {rollingUpdate: {}}}", field: "spec.strategy.rollingUpdate",
		},
		{
			name: "the manifest lacks the parent", desired: "spec: {}", live: "spec: {strategy: {rollingUpdate: {}}}",
			field: "spec.strategy.rollingUpdate",
		},
		{name: "the whole spec", desired: "spec: {a: 1}", live: "spec: {b: {}}", field: "spec.b"},
		{name: "two candidates", desired: "spec: {s: {a: 1}}", live: "spec: {s: {b: {}, c: {}}}", field: "spec.s.b"},
		{
			name: "a container", desired: "spec: {c: [{name: a}]}",
			live: "spec: {c: [{name: a, image: x, resources: {}}]}", field: "spec.c[0].resources",
		},
		{
			name: "an index past the end", desired: "spec: {c: []}", live: "spec: {c: [{name: a, b: {}}]}",
			field: "spec.c[0].b",
		},
		{
			name: "an item that is not live", desired: "spec: {c: [{name: z}]}", live: "spec: {c: [{name: a, b: {}}]}",
			field: "spec.c[0].b",
		},
	} {
		actual, ok := FindUnionConflict(parseTree(t, test.desired), parseTree(t, test.live), test.field)
		isExpected := actual.Pointer == test.pointer && slices.Equal(actual.Keys, []string{test.key}) &&
			reflect.DeepEqual(actual.Desired, parseTree(t, test.value))
		if ok != (test.key != "") || (ok && !isExpected) {
			t.Errorf("%s: got %+v, %t", test.name, actual, ok)
		}
	}
}
