package inspect

import (
	"context"

	"hrtop/model"
	"hrtop/model/values"
)

// ReadHelmRelease returns the complete object, without its managed fields.
func (i *Inspector) ReadHelmRelease(ctx context.Context, hr *model.HelmRelease) (values.Tree, error) {
	raw, err := i.api.Get(ctx, hr.APIVersion, model.Ref{Kind: model.KindHelmRelease, Key: hr.Key()})
	if err != nil {
		return nil, err
	}
	object, err := values.DecodeJSON(raw)
	if metadata, ok := object["metadata"].(values.Tree); ok {
		delete(metadata, "managedFields")
	}
	return object, err
}
