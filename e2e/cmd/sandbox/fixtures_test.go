package main

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"hrtop/e2e/cluster"
)

func TestFindIncidentName_PrefersLongestMatch(t *testing.T) {
	for namespace, expected := range map[string]string{
		"locked": "locked", "locked-new": "locked", "locked-by-helm": "locked-by-helm",
		"locked-by-helm-new": "locked-by-helm",
		"lockedout":          "", "flux-system": "",
	} {
		if actual := findIncidentName(namespace); actual != expected {
			t.Errorf("namespace %s: incident = %q, expected %q", namespace, actual, expected)
		}
	}
}

func TestFilterByShard_DropsOtherShards(t *testing.T) {
	newShardObject := func(shard string) (object recordedObject) {
		object.Metadata.Labels = map[string]string{cluster.ShardLabel: shard}
		return object
	}
	var actual []string
	for _, controller := range filterByShard([]recordedObject{{}, newShardObject("own"), newShardObject("other")}, []recordedObject{
		newShardObject("own"),
	}) {
		actual = append(actual, controller.Metadata.Labels[cluster.ShardLabel])
	}
	if !slices.Equal(actual, []string{"", "own"}) {
		t.Errorf("shards = %q, expected only the unsharded and the own one", actual)
	}
}

func TestRejectPrivateData_DetectsCredentialsAndPaths(t *testing.T) {
	c := &cluster.Cluster{Dir: "/state", Tools: "/tools", Admin: cluster.User{Token: "admin-token"}}
	for value, isPrivate := range map[string]bool{
		"harmless": false, "admin-token": true, "current-context: a": true, "/state/a": true, "/tools/bin": true,
	} {
		secret := fmt.Appendf(nil, `{"data":{"value":%q}}`, base64.StdEncoding.EncodeToString([]byte(value)))
		if err := rejectPrivateData(c, cluster.Secret.Name, secret); (err != nil) != isPrivate {
			t.Errorf("Secret with %q: error = %v, expected rejection = %t", value, err, isPrivate)
		}
	}
}
