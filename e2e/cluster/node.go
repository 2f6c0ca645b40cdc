package cluster

import (
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeName names the cluster's only Node.
const NodeName = "sandbox"

// newServeMux returns the kubelet endpoints that the API server calls.
func (k *kubelet) newServeMux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	mux.HandleFunc("/portForward/{namespace}/{pod}", k.servePortForward)
	return mux
}

func (k *kubelet) registerNode(ctx context.Context, port int32) error {
	node := &corev1.Node{
		Name: NodeName, Labels: map[string]string{
			corev1.LabelHostname: NodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopbackHost}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: port}},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				LastTransitionTime: metav1.Now(),
			}},
		},
	}
	if _, err := k.client.Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
		return err
	}
	// A new Node has the not-ready taint, which blocks DaemonSets, and no running controller removes the taint.
	_, err := k.client.Nodes().Patch(
		ctx, NodeName, types.MergePatchType, []byte(`{"spec": {"taints": null}}`), metav1.PatchOptions{},
	)
	return err
}
