package objectfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var extensions = []string{".yaml", ".yml", ".json"}

// expandPaths replaces each directory with its files, and removes duplicates.
func expandPaths(paths []string) (files []string, err error) {
	isListed := map[string]bool{}
	for _, path := range paths {
		pathFiles := []string{path}
		if path != "-" {
			pathFiles, err = listFiles(path)
			if err != nil {
				return nil, err
			}
		}
		for _, file := range pathFiles {
			if cleanPath := filepath.Clean(file); !isListed[cleanPath] {
				isListed[cleanPath] = true
				files = append(files, file)
			}
		}
	}
	return files, nil
}

func listFiles(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil // os.Open reports the error.
	}
	// The trailing separator makes WalkDir follow a symbolic link to a directory.
	root := path + string(filepath.Separator)
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == root {
			return err
		}
		isHidden := strings.HasPrefix(entry.Name(), ".")
		if isHidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !isHidden && !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(file))) {
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = NewFormatError("the directory has no .yaml, .yml or .json file")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return files, nil
}

func formatPath(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// SummarizePaths returns a short name for paths: the first file name and the number of others.
func SummarizePaths(paths []string) string {
	firstName := filepath.Base(formatPath(paths[0]))
	if len(paths) == 1 {
		return firstName
	}
	return fmt.Sprintf("%s and %d more", firstName, len(paths)-1)
}
