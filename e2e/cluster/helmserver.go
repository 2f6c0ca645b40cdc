package cluster

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"sync"
	"time"
)

// helmServer serves any number of Helm repositories, each under its own path.
type helmServer struct {
	address string

	mu      sync.Mutex
	files   map[string][]byte
	indexes map[string]map[string][]indexEntry
}

type indexEntry struct {
	APIVersion string   `json:"apiVersion"`
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	Digest     string   `json:"digest"`
	URLs       []string `json:"urls"`
}

func (c *Cluster) startHelmServer() *helmServer {
	s := &helmServer{files: map[string][]byte{}, indexes: map[string]map[string][]indexEntry{}}
	s.address = c.startServer(s)
	return s
}

func (s *helmServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	file, found := s.files[r.URL.Path]
	s.mu.Unlock()
	if !found {
		http.NotFound(w, r)
		return
	}
	http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(file))
}

// addChart ignores a chart whose name and version already exist, as real repositories do.
func (s *helmServer) addChart(repository string, chart Chart) error {
	archive, err := chart.buildArchive()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	archivePath := path.Join("/", repository, chart.formatArchiveName())
	if s.files[archivePath] != nil {
		return nil
	}
	s.files[archivePath] = archive

	if s.indexes[repository] == nil {
		s.indexes[repository] = map[string][]indexEntry{}
	}
	index := s.indexes[repository]
	index[chart.Name] = append(index[chart.Name], indexEntry{
		APIVersion: "v2",
		Name:       chart.Name,
		Version:    chart.Version,
		Digest:     fmt.Sprintf("%x", sha256.Sum256(archive)),
		URLs:       []string{chart.formatArchiveName()},
	})
	s.files[path.Join("/", repository, "index.yaml")] = []byte("apiVersion: v1\nentries: " + toInlineJSON(index))
	return nil
}
