package kubetest

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hrtop/model"
)

// Get returns a copy of an object, or nil.
func (s *Server) Get(ref model.Ref) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.objects[ref].DeepCopy()
}

// List returns copies of the objects of a kind, sorted by namespace and name.
func (s *Server) List(kind string) (objects []*unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ref, object := range s.store.objects {
		if ref.Kind == kind {
			objects = append(objects, object.DeepCopy())
		}
	}
	slices.SortFunc(objects, compareKeys)
	return objects
}

// Put creates or replaces an object, given as YAML or JSON, as the field manager manager. The namespace defaults to
// that of the Incident.
func (s *Server) Put(manager, source string) {
	s.t.Helper()
	object := &unstructured.Unstructured{}
	requireNoError(s.t, yaml.Unmarshal([]byte(source), object))
	if s.requireKind(object.GetKind()).namespaced && object.GetNamespace() == "" {
		object.SetNamespace(s.Incident.Namespace)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.saveObject(manager, object)
	requireNoError(s.t, err)
}

// Patch applies a merge patch, given as YAML or JSON, as the field manager manager. It can also change the status.
func (s *Server) Patch(manager string, ref model.Ref, patch string) {
	s.t.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	requireNoError(s.t, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = s.patchObject(s.requireKind(ref.Kind), ref, manager, body)
	requireNoError(s.t, err)
}

// Delete removes an object immediately, ignoring finalizers.
func (s *Server) Delete(ref model.Ref) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.deleteObject(s.requireKind(ref.Kind), ref, nil)
	requireNoError(s.t, err)
}

func (s *Server) requireKind(name string) servedKind {
	s.t.Helper()
	k, isServed := findKind(func(k servedKind) bool { return k.name == name })
	if !isServed {
		s.t.Fatalf("%s is not served; add it to servedKinds in kubetest", name)
	}
	return k
}
