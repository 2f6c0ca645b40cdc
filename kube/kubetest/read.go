package kubetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func (s *Server) serveGet(w http.ResponseWriter, r *request) error {
	object := s.Get(r.ref)
	if object == nil {
		return apierrors.NewNotFound(r.kind.getGroupResource(), r.ref.Name)
	}
	return json.NewEncoder(w).Encode(r.projectObject(object))
}

func (s *Server) serveList(w http.ResponseWriter, r *request) error {
	objects, version := s.listObjects(r)
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(r.kind.getGVK().GroupVersion().WithKind(r.kind.name + "List"))
	if r.isMetadataOnly() {
		list.SetAPIVersion("meta.k8s.io/v1")
		list.SetKind("PartialObjectMetadataList")
	}
	list.SetResourceVersion(strconv.Itoa(version))
	for _, object := range objects {
		list.Items = append(list.Items, *r.projectObject(object))
	}
	return json.NewEncoder(w).Encode(list)
}

func (s *Server) listObjects(r *request) (objects []*unstructured.Unstructured, version int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source := &s.store.state
	if r.query.Get("resourceVersion") == "0" {
		source = s.store.getCachedState()
	}
	for _, object := range source.objects {
		if r.matchesObject(object) {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, compareKeys)
	return objects, source.version
}

func compareKeys(a, b *unstructured.Unstructured) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}
