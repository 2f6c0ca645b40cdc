package kubetest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"

	"hrtop/model"
)

// Write is a create, patch or delete request that the server accepted.
type Write struct {
	Verb string
	Ref  model.Ref
	// Body is the request's JSON.
	Body string
}

func (w Write) String() string { return w.Verb + " " + w.Ref.Kind + " " + w.Ref.Name }

// Writes returns the clients' writes in order, without reviews, dry runs, or calls of Put, Patch and Delete.
func (s *Server) Writes() []Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

// FailWrites responds to every later write with err, an error from apierrors. Access reviews still allow writes.
func (s *Server) FailWrites(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writeErr = err
}

func (s *Server) serveWrite(w http.ResponseWriter, r *request) error {
	object, err := s.applyWrite(r)
	if err != nil {
		return err
	}
	if r.verb == "create" {
		w.WriteHeader(http.StatusCreated)
	}
	return json.NewEncoder(w).Encode(object)
}

func (s *Server) applyWrite(r *request) (object *unstructured.Unstructured, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	manager := cmp.Or(r.query.Get("fieldManager"), r.UserAgent())
	switch {
	case s.writeErr != nil:
		err = s.writeErr
	case r.query.Has("dryRun"):
		return s.evaluateDryRun(r)
	case r.verb == "create":
		object, err = s.createObject(r.kind, r.ref.Namespace, manager, r.body)
	case r.verb == "patch" && r.Header.Get("Content-Type") == string(types.MergePatchType):
		object, err = s.patchObject(r.kind, r.ref, manager, r.body)
	case r.verb == "delete":
		object, err = s.deleteObject(r.kind, r.ref, r.body)
	default:
		err = apierrors.NewMethodNotSupported(r.kind.getGroupResource(), r.verb)
	}
	if err == nil {
		s.writes = append(s.writes, Write{Verb: r.verb, Ref: getRef(object), Body: string(r.body)})
	}
	return object, err
}

func (s *Server) createObject(
	k servedKind,
	namespace, manager string,
	body []byte,
) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(body, &object.Object); err != nil {
		return nil, err
	}
	object.SetGroupVersionKind(k.getGVK())
	object.SetNamespace(namespace)
	if object.GetName() == "" {
		object.SetName(object.GetGenerateName() + strconv.Itoa(s.store.version))
	}
	if s.store.objects[getRef(object)] != nil {
		return nil, apierrors.NewAlreadyExists(k.getGroupResource(), object.GetName())
	}
	return s.saveObject(manager, object)
}

func (s *Server) patchObject(
	k servedKind,
	ref model.Ref,
	manager string,
	body []byte,
) (*unstructured.Unstructured, error) {
	var patch unstructured.Unstructured
	if err := utiljson.Unmarshal(body, &patch.Object); err != nil {
		return nil, err
	}
	current, err := s.checkPreconditions(k, ref, patch.GetUID(), patch.GetResourceVersion())
	if err != nil {
		return nil, err
	}
	object := current.DeepCopy()
	applyMergePatch(object.Object, patch.Object)
	if reflect.DeepEqual(object, current) {
		return current, nil
	}
	return s.saveObject(manager, object)
}

// applyMergePatch applies a JSON merge patch to target.
func applyMergePatch(target, patch map[string]any) {
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(target, key)
		case map[string]any:
			nestedMap, ok := target[key].(map[string]any)
			if !ok {
				nestedMap = map[string]any{}
			}
			applyMergePatch(nestedMap, value)
			target[key] = nestedMap
		default:
			target[key] = value
		}
	}
}

func (s *Server) deleteObject(k servedKind, ref model.Ref, body []byte) (*unstructured.Unstructured, error) {
	var options struct {
		Preconditions struct {
			UID             types.UID `json:"uid"`
			ResourceVersion string    `json:"resourceVersion"`
		} `json:"preconditions"`
	}
	if err := json.Unmarshal(body, &options); err != nil && len(body) > 0 {
		return nil, err
	}
	object, err := s.checkPreconditions(k, ref, options.Preconditions.UID, options.Preconditions.ResourceVersion)
	if err == nil {
		s.store.setObject(ref, nil)
	}
	return object, err
}

// checkPreconditions returns the object ref if it matches uid and version. Empty values match any object.
func (s *Server) checkPreconditions(
	k servedKind,
	ref model.Ref,
	uid types.UID,
	version string,
) (*unstructured.Unstructured, error) {
	switch object := s.store.objects[ref]; {
	case object == nil:
		return nil, apierrors.NewNotFound(k.getGroupResource(), ref.Name)
	case (uid != "" && uid != object.GetUID()) || (version != "" && version != object.GetResourceVersion()):
		return nil, apierrors.NewConflict(k.getGroupResource(), ref.Name, errors.New("the object has been modified"))
	default:
		return object, nil
	}
}

// saveObject creates or replaces object, and sets the metadata that the API server owns.
func (s *Server) saveObject(manager string, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ref := getRef(object)
	now := metav1.NewTime(s.Now())
	old := s.store.objects[ref]
	if old == nil {
		old = &unstructured.Unstructured{}
		old.SetGroupVersionKind(object.GroupVersionKind())
		old.SetCreationTimestamp(now)
	}
	object.SetUID(old.GetUID())
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	object.SetGeneration(old.GetGeneration())
	if !reflect.DeepEqual(object.Object["spec"], old.Object["spec"]) {
		object.SetGeneration(old.GetGeneration() + 1)
	}

	// hrtop reads the author and the time of a record or a suspension from the managed fields.
	typeConverter := managedfields.NewDeducedTypeConverter()
	fieldManager := managedfieldstest.NewFakeFieldManager(typeConverter, object.GroupVersionKind())
	updatedObject, err := fieldManager.Update(old.DeepCopy(), object, manager)
	if err != nil {
		return nil, err
	}
	object = updatedObject.(*unstructured.Unstructured)
	// The field manager starts tracking an object only if its UID is empty.
	if object.GetUID() == "" {
		object.SetUID(types.UID(fmt.Sprintf("%08x-0000-4000-8000-000000000000", s.store.version)))
	}
	entries := object.GetManagedFields()
	for i, entry := range entries {
		isUpdate := entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == ""
		if isUpdate && entry.Manager == manager {
			entries[i].Time = &now
		}
	}
	object.SetManagedFields(entries)
	s.store.setObject(ref, object)
	return object, nil
}
