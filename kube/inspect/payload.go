package inspect

import (
	"context"
	"errors"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/record"
)

type secretObject struct {
	Meta model.Meta        `json:"metadata"`
	Data map[string][]byte `json:"data"`
}

// corruptError marks a payload that was fetched and does not decode.
type corruptError struct{ error }

func (e corruptError) Unwrap() error { return e.error }

// ReadPayload returns the decoded payload of rec, from the cache if possible.
func (i *Inspector) ReadPayload(ctx context.Context, rec model.Record) (*record.Payload, error) {
	if payload := i.payloads.getPayload(recordVersion{rec.Key(), rec.UID, rec.ResourceVersion}); payload != nil {
		return payload, nil
	}
	if err := i.fetchSemaphore.acquire(ctx); err != nil {
		return nil, err
	}
	defer i.fetchSemaphore.release()
	secret, err := kube.GetObject[secretObject](ctx, i.api, "v1", model.Ref{Kind: model.KindSecret, Key: rec.Key()})
	if err != nil {
		return nil, err
	}
	if err := i.decodeSemaphore.acquire(ctx); err != nil {
		return nil, err
	}
	defer i.decodeSemaphore.release()
	payload, err := record.Decode(secret.Data["release"])
	if err != nil {
		return nil, corruptError{err}
	}
	// The Secret can be newer than rec, so the cache key uses the Secret's UID and resourceVersion.
	i.payloads.putPayload(recordVersion{rec.Key(), secret.Meta.UID, secret.Meta.ResourceVersion}, payload)
	return payload, nil
}

// ReadSummary returns the summary of rec. After an error, the summary describes only the decoding or fetch error.
func (i *Inspector) ReadSummary(ctx context.Context, rec model.Record) *model.Summary {
	payload, err := i.ReadPayload(ctx, rec)
	switch {
	case errors.As(err, new(corruptError)):
		return &model.Summary{DecodeError: err.Error()}
	case err != nil:
		return &model.Summary{FetchError: formatError(err)}
	default:
		return payload.BuildSummary()
	}
}
