package watch

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/diagnose"
)

// DecodeObject converts one JSON object of a watched kind. ok is false for an object that the diagnosis ignores.
func DecodeObject(watchKey model.WatchKey, raw jsontext.Value) (object diagnose.Object, ok bool, err error) {
	switch watchKey.GetClass() {
	case model.KustomizationClass:
		err = json.Unmarshal(raw, &object.Kustomization, kube.LenientJSON)
	case model.WorkloadClass:
		var workload kube.Workload
		err = json.Unmarshal(raw, &workload, kube.LenientJSON)
		object = wrapWorkload(watchKey, &workload)
	case model.CustomResourceClass:
		object.Resource, err = kube.DecodeCustomResource(raw)
		if err == nil {
			// The served version can differ from the version in the inventory.
			object.Resource.APIVersion = watchKey.APIVersion
			object.Resource.Cluster = watchKey.Cluster
		}
	case model.ReleaseClass:
		err = json.Unmarshal(raw, &object.HelmRelease, kube.LenientJSON)
	case model.LeaderClass:
		err = json.Unmarshal(raw, &object.Leader, kube.LenientJSON)
		ok = err == nil && strings.HasPrefix(object.Leader.Meta.Name, model.LeaderLeaseName)
		return object, ok, err
	case model.ControllerClass:
		var deployment kube.Deployment
		err = json.Unmarshal(raw, &deployment, kube.LenientJSON)
		object.Controller = deployment.ToController()
	case model.RecordClass:
		var secret metav1.PartialObjectMetadata
		err = json.Unmarshal(raw, &secret, kube.LenientJSON)
		object.Record = kube.ParseRecord(&secret.ObjectMeta)
	case model.SourceClass:
		err = json.Unmarshal(raw, &object.Source, kube.LenientJSON)
	}
	return object, err == nil && object != (diagnose.Object{}), err
}

func wrapWorkload(watchKey model.WatchKey, decoded *kube.Workload) diagnose.Object {
	workload := decoded.ToModel(watchKey.Kind)
	workload.Cluster = watchKey.Cluster
	return diagnose.Object{Workload: workload}
}
