package desired

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube/objectfile"
	"hrtop/kube/snapshot"
	"hrtop/model"
)

var errSnapshot = errors.New("a snapshot contains no specs")

// Files holds the parsed input files: one selected HelmRelease, and any other objects.
type Files struct {
	key          model.Key
	releaseFile  string
	release      *unstructured.Unstructured
	otherObjects []*unstructured.Unstructured
}

// ReadFiles reads the files and directories in paths, and stdin for "-". It selects the HelmRelease that matches
// selector, whose empty fields match anything. An object without a namespace matches every namespace.
func ReadFiles(paths []string, stdin *os.File, selector model.Key) (*Files, error) {
	objects, err := readObjects(paths, stdin)
	if _, ok := errors.AsType[*objectfile.FormatError](err); ok {
		return nil, fmt.Errorf("%w; -f takes a HelmRelease as YAML or JSON", err)
	}
	if err != nil {
		return nil, err
	}
	files, err := selectRelease(objects, selector)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	return files, nil
}

// Key returns the name of the HelmRelease. Its namespace is empty if neither the file nor the selector has one.
func (f *Files) Key() model.Key { return f.key }

type fileObject struct {
	*unstructured.Unstructured
	file string
}

// readObjects flattens each List into its items.
func readObjects(paths []string, stdin *os.File) (objects []fileObject, err error) {
	err = objectfile.ReadPaths(paths, stdin, func(document objectfile.Document) error {
		if document.Kind == snapshot.FileKind {
			return errSnapshot
		}
		items := []jsontext.Value{document.Raw}
		if document.IsList() {
			items = document.Items
		}
		position := objectfile.Position{Line: document.Line}
		for _, item := range items {
			if header, err := objectfile.DecodeHeader(item, position); err != nil || header.Kind == "" {
				return objectfile.NewFormatError("%s is not a Kubernetes object: it has no kind", position)
			}
			object, err := parseObject(item)
			if err != nil {
				return err
			}
			objects = append(objects, fileObject{object, document.File})
		}
		return nil
	})
	return objects, err
}

func selectRelease(objects []fileObject, selector model.Key) (*Files, error) {
	files := &Files{}
	for _, object := range objects {
		ref := getRef(object.Unstructured)
		switch {
		case !matchesRelease(ref, selector):
			files.otherObjects = append(files.otherObjects, object.Unstructured)
		case files.release != nil && getRef(files.release) == ref:
			return nil, fmt.Errorf("found %s more than once; pass the built object, not a base and its patch", ref)
		case files.release != nil:
			return nil, errors.New("found several HelmReleases; name one as NS/NAME")
		default:
			files.key = model.Key{Namespace: cmp.Or(ref.Namespace, selector.Namespace), Name: ref.Name}
			files.releaseFile = object.file
			files.release = object.Unstructured
		}
	}
	switch {
	case files.release != nil:
		return files, nil
	case selector.Name != "":
		return nil, fmt.Errorf("found no HelmRelease %s", selector)
	case selector.Namespace != "":
		return nil, fmt.Errorf("found no HelmRelease for namespace %s, which -n names", selector.Namespace)
	default:
		return nil, errors.New("found no HelmRelease")
	}
}

func matchesRelease(ref model.Ref, selector model.Key) bool {
	matchesName := selector.Name == "" || selector.Name == ref.Name
	matchesNamespace := selector.Namespace == "" || ref.Namespace == "" || selector.Namespace == ref.Namespace
	return ref.Kind == model.KindHelmRelease && matchesName && matchesNamespace
}
