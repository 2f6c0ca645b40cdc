package snapshot

import (
	"bytes"
	_ "embed"
	"errors"
	"time"

	"hrtop/kube/watch"
)

// DemoStaging is the context of the demo's second cluster.
const DemoStaging = "staging"

var (
	//go:embed demo.json
	demoJSON []byte
	//go:embed demo-staging.json
	demoStagingJSON []byte
)

// LoadDemo returns the embedded recording of the sandbox, whose timestamps are already shifted.
func LoadDemo() (*watch.Recording, error) { return readDemo("demo", demoJSON) }

// LoadDemoClusters returns the recording of LoadDemo together with that of a second cluster.
func LoadDemoClusters() (*watch.Recording, error) {
	first, firstErr := LoadDemo()
	second, secondErr := readDemo(DemoStaging, demoStagingJSON)
	if err := errors.Join(firstErr, secondErr); err != nil {
		return nil, err
	}
	return &watch.Recording{Clusters: []*watch.Recording{first, second}}, nil
}

func readDemo(name string, data []byte) (*watch.Recording, error) {
	recording, err := Read(bytes.NewReader(data), time.Time{})
	if err == nil {
		recording.Name, recording.Demo = name, true
	}
	return recording, err
}
