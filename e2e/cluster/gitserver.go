package cluster

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// gitServer serves Git's smart HTTP protocol, which source-controller requires.
type gitServer struct {
	address       string
	rootDirectory string
	cluster       *Cluster
	backend       http.Handler
	// commitLocks maps each repository to a *sync.Mutex, and errorStatuses to an HTTP status.
	commitLocks, errorStatuses sync.Map
}

func (c *Cluster) startGitServer() (*gitServer, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	s := &gitServer{rootDirectory: c.joinPath("git"), cluster: c}
	s.backend = &cgi.Handler{
		Stderr: io.Discard,
		Path:   git,
		Args:   []string{"http-backend"},
		Env:    append(c.buildEnvironment(), "GIT_PROJECT_ROOT="+s.rootDirectory, "GIT_HTTP_EXPORT_ALL=1"),
	}
	s.address = c.startServer(s)
	return s, nil
}

func (s *gitServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Every fetch begins with this request.
	repository := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/"), "/info/refs")
	if status, isRejected := s.errorStatuses.Load(repository); isRejected {
		http.Error(w, http.StatusText(status.(int)), status.(int))
		return
	}
	s.backend.ServeHTTP(w, r)
}

// pushChart commits chart to the main branch, if it has changed.
func (s *gitServer) pushChart(ctx context.Context, repository string, chart Chart) error {
	files, err := chart.renderFiles()
	if err != nil {
		return err
	}
	_, err = s.commitChanges(ctx, repository, "Update "+chart.Name+" "+chart.Version, func(dir string) error {
		dir = filepath.Join(dir, chartDirectory)
		return errors.Join(os.RemoveAll(dir), writeFiles(dir, files))
	})
	return err
}

// commitChanges calls edit on the work tree, commits any changes to the main branch, and returns the SHA of HEAD.
func (s *gitServer) commitChanges(
	ctx context.Context, repository, message string, edit func(dir string) error,
) (string, error) {
	defer lockEntry(&s.commitLocks, repository)()
	dir := filepath.Join(s.rootDirectory, repository)
	if err := errors.Join(os.MkdirAll(dir, 0o700), edit(dir)); err != nil {
		return "", err
	}
	git := func(args ...string) (string, error) {
		commonArgs := []string{
			"-C", dir, "-c", "user.name=Sandbox", "-c", "user.email=sandbox@example.com", "-c",
			"maintenance.auto=false",
		}
		return s.cluster.runCommand(exec.CommandContext(ctx, "git", append(commonArgs, args...)...))
	}
	if _, err := git("init", "--initial-branch=main"); err != nil {
		return "", err
	}
	changes, err := git("add", "--all", "--verbose")
	if err == nil && changes != "" {
		_, err = git("commit", "--message", message)
	}
	if err != nil {
		return "", err
	}
	sha, err := git("rev-parse", "HEAD")
	return strings.TrimSpace(sha), err
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
