package rollout

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/ignore"
	"sigs.k8s.io/yaml"

	"hrtop/model"
	"hrtop/model/values"
)

// maxUnpackedSize bounds the content of one artifact.
const maxUnpackedSize = 128 << 20

// archive maps the paths of regular files to their content.
type archive map[string][]byte

func unpackArchive(compressed []byte) (archive, error) {
	stream, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	files, reader, size := archive{}, tar.NewReader(stream), int64(0)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if header.Size > maxUnpackedSize-size {
			return nil, fmt.Errorf("the archive exceeds %d MiB", maxUnpackedSize>>20)
		}
		size += header.Size
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		// Helm removes the byte order mark when it loads a file.
		files[path.Clean(header.Name)] = bytes.TrimPrefix(content, []byte("\xef\xbb\xbf"))
	}
}

// selectDirectory returns the files below a directory, with paths relative to it.
func (a archive) selectDirectory(directory string) archive {
	prefix := strings.TrimPrefix(path.Clean("/"+directory)+"/", "/")
	files := archive{}
	for name, content := range a {
		if relativePath, found := strings.CutPrefix(name, strings.TrimPrefix(prefix, "/")); found {
			files[relativePath] = content
		}
	}
	return files
}

// chartMetadata holds the fields of Chart.yaml that affect the rendering. Packaging rewrites Chart.yaml.
type chartMetadata struct {
	Name         string            `json:"name"`
	AppVersion   string            `json:"appVersion"`
	KubeVersion  string            `json:"kubeVersion"`
	Annotations  map[string]string `json:"annotations"`
	Dependencies []struct {
		Name       string   `json:"name"`
		Version    string   `json:"version"`
		Repository string   `json:"repository"`
		Alias      string   `json:"alias"`
		Condition  string   `json:"condition"`
		Tags       []string `json:"tags"`
	} `json:"dependencies"`
}

func (a archive) parseMetadata() (metadata chartMetadata, err error) {
	if yaml.Unmarshal(a["Chart.yaml"], &metadata) != nil || metadata.Name == "" {
		return metadata, errors.New("the chart's directory has no valid Chart.yaml")
	}
	// Packaging omits empty fields.
	if len(metadata.Annotations) == 0 {
		metadata.Annotations = nil
	}
	if len(metadata.Dependencies) == 0 {
		metadata.Dependencies = nil
	}
	return metadata, nil
}

// FindChangedChartFile compares a packaged chart with its directory in a source's artifact.
// It returns the repository path of a file that differs, or "" if the package is current.
func FindChangedChartFile(sourceArtifact, chartArtifact []byte, spec model.SourceSpec) (string, error) {
	repository, err := unpackArchive(sourceArtifact)
	if err != nil {
		return "", fmt.Errorf("unpacking the source's artifact: %w", err)
	}
	directory := path.Clean(spec.Chart)
	if chartPackage, isFile := repository[directory]; isFile && len(spec.ValuesFiles) == 0 {
		if bytes.Equal(chartPackage, chartArtifact) {
			return "", nil
		}
		return directory, nil
	}
	packaged, err := unpackArchive(chartArtifact)
	if err != nil {
		return "", fmt.Errorf("unpacking the chart: %w", err)
	}
	metadata, err := repository.selectDirectory(directory).parseMetadata()
	if err != nil {
		return "", err
	}
	return compareChart(repository, directory, packaged.selectDirectory(metadata.Name), spec.ValuesFiles)
}

func compareChart(repository archive, directory string, packaged archive, valuesFiles []string) (string, error) {
	source := repository.selectDirectory(directory)
	metadata, err := source.parseMetadata()
	if err != nil {
		return "", err
	}
	if built, err := packaged.parseMetadata(); err != nil || !reflect.DeepEqual(metadata, built) {
		return path.Join(directory, "Chart.yaml"), nil
	}
	if err := removeIgnoredFiles(source); err != nil {
		return "", err
	}
	names := slices.Concat(slices.Collect(maps.Keys(source)), slices.Collect(maps.Keys(packaged)))
	for _, name := range slices.Sorted(slices.Values(names)) {
		// Packaging rewrites these files and adds the dependencies.
		isGenerated := name == "Chart.yaml" || name == "Chart.lock" || name == "requirements.lock"
		if isGenerated || strings.HasPrefix(name, "charts/") || (name == "values.yaml" && len(valuesFiles) > 0) {
			continue
		}
		if !bytes.Equal(source[name], packaged[name]) {
			return path.Join(directory, name), nil
		}
	}
	if len(valuesFiles) > 0 && !hasMergedValues(repository, valuesFiles, packaged["values.yaml"]) {
		return strings.Join(valuesFiles, " or "), nil
	}
	for _, subdirectory := range listLocalSubcharts(source, directory, metadata) {
		subchart, err := repository.selectDirectory(subdirectory).parseMetadata()
		if err != nil {
			return "", err
		}
		changed, err := compareChart(repository, subdirectory, packaged.selectDirectory("charts/"+subchart.Name), nil)
		if changed != "" || err != nil {
			return changed, err
		}
	}
	return "", nil
}

// listLocalSubcharts returns the directories of the unpacked subcharts and of the file:// dependencies.
func listLocalSubcharts(source archive, directory string, metadata chartMetadata) (directories []string) {
	for name := range source {
		if matches, _ := path.Match("charts/[^_.]*/Chart.yaml", name); matches {
			directories = append(directories, path.Join(directory, path.Dir(name)))
		}
	}
	for _, dependency := range metadata.Dependencies {
		if relativePath, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal {
			directories = append(directories, path.Join(directory, relativePath))
		}
	}
	slices.Sort(directories)
	return directories
}

// removeIgnoredFiles deletes the files that match .helmignore, directly or through an ancestor directory.
func removeIgnoredFiles(source archive) error {
	rules, err := ignore.Parse(bytes.NewReader(source[ignore.HelmIgnore]))
	if err != nil {
		return errors.New("the chart's .helmignore does not parse")
	}
	rules.AddDefaults()
	maps.DeleteFunc(source, func(name string, _ []byte) bool {
		for header := (tar.Header{Name: name}); header.Name != "." && header.Name != "/"; {
			if rules.Ignore(header.Name, header.FileInfo()) {
				return true
			}
			header = tar.Header{Name: path.Dir(header.Name), Typeflag: tar.TypeDir}
		}
		return false
	})
	return nil
}

func hasMergedValues(repository archive, valuesFiles []string, packaged []byte) bool {
	merged, built := values.Tree{}, values.Tree{}
	for _, name := range valuesFiles {
		var file values.Tree
		if yaml.Unmarshal(repository[path.Clean(name)], &file) != nil {
			return false
		}
		merged = values.Merge(merged, file)
	}
	return yaml.Unmarshal(packaged, &built) == nil && (len(merged)+len(built) == 0 || reflect.DeepEqual(merged, built))
}
