package kubetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

type denyRule struct {
	resource string
	verbs    []string
}

// ForbidVerbs denies verbs on a resource such as "secrets", or all verbs if none is given. Access reviews deny them
// too.
func (s *Server) ForbidVerbs(resource string, verbs ...string) {
	s.t.Helper()
	if _, isServed := findKind(func(k servedKind) bool { return k.plural == resource }); !isServed {
		s.t.Fatalf("cannot forbid resource %q: not served", resource)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.denyRules = append(s.denyRules, denyRule{resource, verbs})
}

func (s *Server) isAllowed(verb, resource string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !slices.ContainsFunc(s.denyRules, func(r denyRule) bool {
		return r.resource == resource && (len(r.verbs) == 0 || slices.Contains(r.verbs, verb))
	})
}

func (s *Server) authorizeRequest(r *request) error {
	if s.isAllowed(r.verb, r.kind.plural) {
		return nil
	}
	//nolint:staticcheck // The API server capitalizes this message.
	cause := fmt.Errorf("User %q cannot %s resource %q", User, r.verb, r.kind.plural)
	return apierrors.NewForbidden(r.kind.getGroupResource(), r.ref.Name, cause)
}

func (s *Server) reviewAccess(w http.ResponseWriter, r *request) error {
	var review authorizationv1.SelfSubjectAccessReview
	if err := json.Unmarshal(r.body, &review); err != nil {
		return err
	}
	attributes := review.Spec.ResourceAttributes
	if attributes == nil {
		return errors.New("spec.resourceAttributes is missing")
	}
	review.Status.Allowed = s.isAllowed(attributes.Verb, attributes.Resource)
	w.WriteHeader(http.StatusCreated)
	return json.NewEncoder(w).Encode(review)
}

func serveSelfSubjectReview(w http.ResponseWriter) error {
	var review authenticationv1.SelfSubjectReview
	review.Status.UserInfo.Username = User
	w.WriteHeader(http.StatusCreated)
	return json.NewEncoder(w).Encode(review)
}
