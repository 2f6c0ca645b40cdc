package ui_test

import (
	"context"
	"encoding/json/jsontext"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/model"
)

// emptyReader is the Reader of a recording without payloads.
type emptyReader struct{}

func (emptyReader) Get(context.Context, string, model.Ref) (jsontext.Value, error) {
	return nil, kube.ErrNotIncluded
}

func (emptyReader) List(context.Context, string, model.WatchKey, metav1.ListOptions) ([]jsontext.Value, error) {
	return nil, kube.ErrNotIncluded
}
