package kube

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrLogin is wrapped by errors that a new login may resolve.
var ErrLogin = errors.New("log in again")

// ExplainError wraps the error of a request with its likely cause and remedy.
func (c *Client) ExplainError(err error) error {
	var urlErr *url.Error
	isTransportError := errors.As(err, &urlErr)
	if isTransportError {
		err = urlErr.Err
	}
	var certificateErr *tls.CertificateVerificationError
	switch {
	case errors.Is(err, ErrReadOnly):
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s refused the login of context %s; %w, or pick another with --context",
			c.Server, c.Context, ErrLogin)
	case strings.Contains(err.Error(), "getting credentials"):
		return fmt.Errorf("the credential plugin of context %s failed (%w); %w", c.Context, err, ErrLogin)
	case errors.Is(err, errRequestTimeout) && c.UsesPlugin():
		return fmt.Errorf("request timed out waiting for %s or the credential plugin; %w", c.Server, ErrLogin)
	case errors.As(err, new(stallError)):
		return fmt.Errorf("%s stopped responding: %w", c.Server, err)
	case errors.As(err, &certificateErr):
		return fmt.Errorf("cannot trust %s (%w); check the certificate authority of context %s",
			c.Server, certificateErr.Err, c.Context)
	case isTransportError:
		return fmt.Errorf("cannot reach %s (%w); check the network, or pick another cluster with --context",
			c.Server, err)
	default:
		return err
	}
}
