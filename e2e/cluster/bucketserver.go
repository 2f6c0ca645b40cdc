package cluster

import (
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// bucketServer is an in-memory S3 service.
type bucketServer struct {
	address string
	backend *s3mem.Backend
}

func (c *Cluster) startBucketServer() *bucketServer {
	backend := s3mem.New()
	s3 := gofakes3.New(backend).Server()
	address := c.startServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// source-controller lists recursively with an empty delimiter, which gofakes3 treats as a literal one.
		if query := r.URL.Query(); query.Get("delimiter") == "" {
			query.Del("delimiter")
			r.URL.RawQuery = query.Encode()
		}
		s3.ServeHTTP(w, r)
	}))
	return &bucketServer{address: address, backend: backend}
}

func (s *bucketServer) uploadChart(bucket string, chart Chart) error {
	files, err := chart.renderFiles()
	if err != nil {
		return err
	}
	if err := s.backend.CreateBucket(bucket); err != nil && !gofakes3.IsAlreadyExists(err) {
		return err
	}
	for name, content := range files {
		headers := map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}
		key := path.Join(chartDirectory, name)
		body := strings.NewReader(content)
		if _, err := s.backend.PutObject(bucket, key, headers, body, body.Size(), nil); err != nil {
			return err
		}
	}
	return nil
}
