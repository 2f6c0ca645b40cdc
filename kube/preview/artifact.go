package preview

import (
	"context"
	_ "crypto/sha256" // Registers an algorithm for package digest.
	_ "crypto/sha512" // Registers an algorithm for package digest.
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"hrtop/kube"
	"hrtop/model"
)

const (
	// maxArtifactSize exceeds Helm's limit of 1 MiB for a record, because a record omits subcharts.
	maxArtifactSize    = 32 << 20
	defaultStoragePort = 9090
)

// fetchArtifact returns the content of artifact, verified against its digest. Callers must not modify it.
func (p *Previewer) fetchArtifact(ctx context.Context, artifact model.Artifact) ([]byte, error) {
	expectedDigest, err := digest.Parse(artifact.Digest)
	if err != nil {
		return nil, fmt.Errorf("the chart's digest %q cannot be checked: %w", artifact.Digest, err)
	}
	return p.artifacts.getOrDownload(ctx, artifact.Digest, func() ([]byte, error) {
		return downloadArtifact(ctx, p.cluster.API(), artifact.URL, expectedDigest)
	})
}

// downloadArtifact uses a port-forward, since Flux's NetworkPolicy blocks every other route to source-controller.
func downloadArtifact(ctx context.Context, api kube.API, rawURL string, expectedDigest digest.Digest) ([]byte, error) {
	artifactURL, err := url.Parse(rawURL)
	if err != nil {
		return nil, errors.New("status.artifact.url of the chart is not a valid URL")
	}
	pod, err := findArtifactServer(ctx, api, artifactURL.Hostname())
	if err != nil {
		return nil, err
	}
	key := model.Key{Namespace: pod.Namespace, Name: pod.Name}
	content, err := api.FetchFromPod(ctx, key, findStoragePort(pod), artifactURL.Path, maxArtifactSize)
	if err != nil {
		return nil, fmt.Errorf("the chart cannot be fetched through a port-forward to pod %s: %w", key, err)
	}
	if expectedDigest.Algorithm().FromBytes(content) != expectedDigest {
		return nil, fmt.Errorf("the chart from pod %s does not match its digest", key)
	}
	return content, nil
}

// findArtifactServer returns the ready pod of the Service in host. Flux sets the app label to the Service name,
// including on a shard. Only the leader is ready, and only the leader serves artifacts.
func findArtifactServer(ctx context.Context, api kube.API, host string) (*corev1.Pod, error) {
	service := model.Key{Name: "source-controller"}
	hostLabels := strings.Split(host, ".")
	if len(hostLabels) > 2 && hostLabels[2] == "svc" && len(validation.IsDNS1123Label(hostLabels[0])) == 0 {
		service = model.Key{Namespace: hostLabels[1], Name: hostLabels[0]}
	}
	options := metav1.ListOptions{LabelSelector: "app=" + service.Name, ResourceVersion: "0"}
	items, err := api.List(ctx, "v1", model.WatchKey{Kind: "Pod", Namespace: service.Namespace}, options)
	if apierrors.IsForbidden(err) && service.Namespace == "" {
		items, err = api.List(ctx, "v1", model.WatchKey{Kind: "Pod", Namespace: "flux-system"}, options)
	}
	if err != nil {
		return nil, fmt.Errorf("the pod that serves the chart cannot be found: %w", err)
	}
	for _, raw := range items {
		pod := &corev1.Pod{}
		if json.Unmarshal(raw, pod) == nil && slices.ContainsFunc(pod.Status.Conditions, isReadyCondition) {
			return pod, nil
		}
	}
	return nil, fmt.Errorf("no ready pod has the label app=%s, so nothing serves the chart", service.Name)
}

func isReadyCondition(condition corev1.PodCondition) bool {
	return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
}

// findStoragePort returns the last container port named "http".
func findStoragePort(pod *corev1.Pod) int32 {
	storagePort := int32(defaultStoragePort)
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Name == "http" {
				storagePort = port.ContainerPort
			}
		}
	}
	return storagePort
}
