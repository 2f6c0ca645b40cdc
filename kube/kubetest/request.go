package kubetest

import (
	"io"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/model"
)

// request is a parsed Kubernetes API request.
type request struct {
	*http.Request
	verb   string
	kind   servedKind
	ref    model.Ref
	query  url.Values
	labels labels.Selector
	fields fields.Selector
	body   []byte
}

func parseRequest(httpRequest *http.Request) (r *request, err error) {
	r = &request{Request: httpRequest, query: httpRequest.URL.Query()}
	var served bool
	r.kind, r.ref, served = parsePath(r.URL.Path)
	if !served {
		return nil, apierrors.NewGenericServerResponse(
			http.StatusNotFound,
			r.Method,
			schema.GroupResource{},
			"",
			"",
			0,
			false,
		)
	}
	switch {
	case r.Method == http.MethodPost:
		r.verb = "create"
	case r.Method != http.MethodGet:
		r.verb = strings.ToLower(r.Method)
	case r.ref.Name != "":
		r.verb = "get"
	case r.query.Get("watch") == "true":
		r.verb = "watch"
	default:
		r.verb = "list"
	}
	r.labels, err = labels.Parse(r.query.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	r.fields, err = fields.ParseSelector(r.query.Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	r.body, err = io.ReadAll(r.Body)
	return r, err
}

// parsePath parses BASE[/namespaces/NAMESPACE]/PLURAL[/NAME]. Subresources are not served.
func parsePath(path string) (servedKind, model.Ref, bool) {
	for _, k := range servedKinds {
		rest, found := strings.CutPrefix(path, k.getBasePath()+"/")
		parts := strings.Split(rest, "/")
		ref := model.Ref{Kind: k.name}
		if k.namespaced && len(parts) > 2 && parts[0] == "namespaces" {
			ref.Namespace, parts = parts[1], parts[2:]
		}
		if found && parts[0] == k.plural && len(parts) <= 2 {
			ref.Name = strings.Join(parts[1:], "")
			return k, ref, true
		}
	}
	return servedKind{}, model.Ref{}, false
}

// matchesObject reports whether a list or a watch includes object, which may be nil.
func (r *request) matchesObject(object *unstructured.Unstructured) bool {
	if object == nil || object.GetKind() != r.kind.name ||
		(r.ref.Namespace != "" && object.GetNamespace() != r.ref.Namespace) {
		return false
	}
	values := fields.Set{}
	for _, requirement := range r.fields.Requirements() {
		path := strings.Split(requirement.Field, ".")
		values[requirement.Field], _, _ = unstructured.NestedString(object.Object, path...)
	}
	return r.fields.Matches(values) && r.labels.Matches(labels.Set(object.GetLabels()))
}

func (r *request) isMetadataOnly() bool {
	return strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata")
}

// projectObject reduces object to its metadata if the Accept header requests PartialObjectMetadata.
func (r *request) projectObject(object *unstructured.Unstructured) *unstructured.Unstructured {
	if !r.isMetadataOnly() {
		return object
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": object.Object["metadata"],
	}}
}
