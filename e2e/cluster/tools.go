package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// kustomizationCRD is the last CRD that `make sandbox-tools` installs.
const kustomizationCRD = "kustomize.toolkit.fluxcd.io_kustomizations.yaml"

// Tools is the output directory of `make sandbox-tools`.
type Tools string

// FindTools looks for .sandbox in the working directory and its parents.
func FindTools() (Tools, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		tools := Tools(filepath.Join(dir, ".sandbox"))
		if _, err := os.Stat(tools.ProgramPath("kube-apiserver")); err == nil {
			return tools, nil
		}
		if filepath.Dir(dir) == dir {
			return "", errors.New(".sandbox/bin/kube-apiserver not found: run `make sandbox-tools`")
		}
		dir = filepath.Dir(dir)
	}
}

// BinDir returns the directory of the programs, including the Helm CLI.
func (t Tools) BinDir() string { return filepath.Join(string(t), "bin") }

// ProgramPath returns the path of one program.
func (t Tools) ProgramPath(name string) string { return filepath.Join(t.BinDir(), name) }

// CRDDir returns the directory of Flux's CRD manifests.
func (t Tools) CRDDir() string { return filepath.Join(string(t), "crds") }

func (t Tools) listCRDFiles() ([]string, error) {
	files, err := filepath.Glob(filepath.Join(t.CRDDir(), "*.yaml"))
	if err == nil && !slices.Contains(files, filepath.Join(t.CRDDir(), kustomizationCRD)) {
		err = fmt.Errorf("%s not found in %s: run `make sandbox-tools`", kustomizationCRD, t.CRDDir())
	}
	return files, err
}
