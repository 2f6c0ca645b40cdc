package cluster

import (
	"maps"
	"path"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Behaviour is the simulated behavior of a container. An image tag selects it, as in app:crash or app:1.2.0-crash. Any
// other tag selects Run.
type Behaviour string

const (
	// ByTag selects the behavior from each container's image tag.
	ByTag Behaviour = ""
	// Run is ready immediately. An init or Job container exits with code 0.
	Run Behaviour = "run"
	// Slow is Run after about three seconds.
	Slow Behaviour = "slow"
	// Hang runs indefinitely and never becomes ready.
	Hang Behaviour = "hang"
	// Crash is CrashLoopBackOff. A pod that does not restart fails with exit code 1.
	Crash Behaviour = "crash"
	// Missing is ErrImagePull, and then ImagePullBackOff.
	Missing Behaviour = "missing"
)

func parseBehaviour(image string) Behaviour {
	name, _, _ := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(path.Base(name), ":")
	switch behaviour := Behaviour(tag[strings.LastIndex(tag, "-")+1:]); behaviour {
	case Slow, Hang, Crash, Missing:
		return behaviour
	default:
		return Run
	}
}

// behaviourOverrides contains the behaviors that tests set, which take precedence over image tags.
type behaviourOverrides struct {
	mu         sync.Mutex
	namespaces map[string]Behaviour
	workloads  map[Ref]Behaviour
	// jobs is keyed by UID, so that an override does not apply to a hook's next Job.
	jobs map[types.UID]Behaviour
}

func newBehaviourOverrides() *behaviourOverrides {
	return &behaviourOverrides{
		namespaces: map[string]Behaviour{}, workloads: map[Ref]Behaviour{}, jobs: map[types.UID]Behaviour{},
	}
}

func (o *behaviourOverrides) setNamespace(namespace string, behaviour Behaviour) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.namespaces[namespace] = behaviour
	maps.DeleteFunc(o.workloads, func(ref Ref, _ Behaviour) bool { return ref.Namespace == namespace })
}

func (o *behaviourOverrides) setWorkload(ref Ref, behaviour Behaviour) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.workloads[ref] = behaviour
}

func (o *behaviourOverrides) setJob(uid types.UID, behaviour Behaviour) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.jobs[uid] = behaviour
}

// getForPod returns the most specific override for pod, or ByTag.
func (o *behaviourOverrides) getForPod(pod *corev1.Pod) Behaviour {
	o.mu.Lock()
	defer o.mu.Unlock()
	if owner := metav1.GetControllerOf(pod); owner != nil && o.jobs[owner.UID] != ByTag {
		return o.jobs[owner.UID]
	}
	if behaviour, isSet := o.workloads[getWorkloadRef(pod)]; isSet {
		return behaviour
	}
	return o.namespaces[pod.Namespace]
}

// getWorkloadRef returns the workload that owns pod, or the pod itself if it has no owner.
func getWorkloadRef(pod *corev1.Pod) Ref {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return Pod.Ref(pod.Namespace, pod.Name)
	}
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; owner.Kind == ReplicaSet.Name && hash != "" {
		return Deployment.Ref(pod.Namespace, strings.TrimSuffix(owner.Name, "-"+hash))
	}
	group, version := path.Split(owner.APIVersion)
	return Kind{strings.TrimSuffix(group, "/"), version, owner.Kind}.Ref(pod.Namespace, owner.Name)
}
