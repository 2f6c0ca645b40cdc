// Package snapshot loads a recording of a cluster from files, and saves one to a file.
package snapshot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"hrtop/kube/objectfile"
	"hrtop/kube/watch"
)

const usage = "--from takes a file from hrtop snapshot, or Kubernetes objects as plain YAML or JSON. To make one:\n" +
	"  kubectl get helmreleases,kustomizations,helmcharts,helmrepositories,gitrepositories,ocirepositories,secrets," +
	"leases,deployments,statefulsets,daemonsets,pods -A --show-managed-fields -o yaml > cluster.yaml"

var errSnapshotCombined = errors.New("a snapshot cannot be combined with other documents; give it to --from alone")

// Open loads the files and directories in paths, and stdin for "-", as one recording. It fails if any file is invalid.
func Open(paths []string, stdin *os.File, now time.Time) (*watch.Recording, error) {
	l := loader{dump: newDump()}
	if err := objectfile.ReadPaths(paths, stdin, l.addDocument); err != nil {
		return nil, appendUsage(err)
	}
	recording, err := l.buildRecording(now)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", objectfile.SummarizePaths(paths), appendUsage(err))
	}
	if recording.Name == "" {
		recording.Name = objectfile.SummarizePaths(paths)
	}
	return recording, nil
}

// Read loads a snapshot, or the YAML or JSON output of kubectl get. For kubectl output, Recording.Now is the newest
// timestamp, capped at now.
func Read(input io.Reader, now time.Time) (*watch.Recording, error) {
	l := loader{dump: newDump()}
	if err := objectfile.ReadStream(input, l.addDocument); err != nil {
		return nil, appendUsage(err)
	}
	recording, err := l.buildRecording(now)
	return recording, appendUsage(err)
}

func appendUsage(err error) error {
	if _, ok := errors.AsType[*objectfile.FormatError](err); ok {
		return fmt.Errorf("%w\n%s", err, usage)
	}
	return err
}

// loader collects either one snapshot or any number of Kubernetes objects.
type loader struct {
	documentCount int
	snapshot      *watch.Recording
	dump          *kubectlDump
}

func (l *loader) addDocument(document objectfile.Document) (err error) {
	l.documentCount++
	switch {
	case l.documentCount > 1 && (l.snapshot != nil || document.Kind == FileKind):
		return errSnapshotCombined
	case document.Kind == FileKind:
		l.snapshot, err = decodeSnapshot(document.Raw)
		return err
	default:
		return l.dump.addDocument(document)
	}
}

func (l *loader) buildRecording(now time.Time) (*watch.Recording, error) {
	if l.snapshot != nil {
		return l.snapshot, nil
	}
	return l.dump.buildRecording(now)
}
