package rollout

import (
	"slices"
	"strings"

	"hrtop/model"
)

// normalizeURL reduces the HTTPS, SSH and scp-like addresses of a repository to HOST/PATH.
func normalizeURL(address string) string {
	_, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		rest = strings.Replace(address, ":", "/", 1)
	}
	authority, path, _ := strings.Cut(rest, "/")
	host, _, _ := strings.Cut(authority[strings.LastIndex(authority, "@")+1:], ":")
	// GitHub and GitLab serve SSH on port 443 under these prefixes.
	host = strings.TrimPrefix(strings.TrimPrefix(host, "ssh."), "altssh.")
	return strings.ToLower(host + "/" + strings.TrimSuffix(strings.Trim(path, "/"), ".git"))
}

// parseBranch returns main for main@sha1:…, for refs/heads/main@sha1:… and for the older main/….
func parseBranch(revision string) string {
	name, _, found := strings.CutLast(revision, "@")
	if !found {
		name, _, _ = strings.CutLast(revision, "/")
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "refs/heads/"), "refs/tags/")
}

// gitOrigin is the Git repository and revision from which an artifact was made. Either can be "" if unknown.
type gitOrigin struct{ url, revision string }

func findGitOrigin(source *model.Source) gitOrigin {
	artifact := source.Status.Artifact
	if source.Kind == model.KindGitRepository {
		return gitOrigin{source.Spec.URL, artifact.Revision}
	}
	return gitOrigin{string(artifact.Meta.Repository), artifact.Meta.Commit}
}

// sharesBranch reports whether source tracks the same repository and branch as reference, which has the commit.
func (e *evaluation) sharesBranch(source, reference *model.Source) bool {
	sourceOrigin, other := findGitOrigin(source), findGitOrigin(reference)
	isGenerated := source.Kind == model.KindExternalArtifact
	switch {
	case sourceOrigin.revision == "":
		// Without a revision, only an artifact built after the fetch can contain the commit.
		isOlder := source.Status.Artifact.UpdateTime.Before(reference.Status.Artifact.UpdateTime)
		return (isGenerated && isOlder) ||
			(sourceOrigin.url != "" && normalizeURL(sourceOrigin.url) == normalizeURL(other.url))
	case parseBranch(sourceOrigin.revision) != parseBranch(other.revision):
		return false
	case sourceOrigin.url == "" || other.url == "":
		// An ExternalArtifact has a revision but no repository URL.
		return isGenerated || reference.Kind == model.KindExternalArtifact ||
			e.hasFetchedCommit(reference, sourceOrigin.revision)
	default:
		return normalizeURL(sourceOrigin.url) == normalizeURL(other.url) ||
			e.hasFetchedCommit(reference, sourceOrigin.revision)
	}
}

// hasFetchedCommit reports whether source once had the commit of revision, which identifies a mirror under any URL.
func (e *evaluation) hasFetchedCommit(source *model.Source, revision string) bool {
	hash := extractHash(revision)
	if slices.Contains(e.earlierCommits[source.Ref()], hash) {
		return true
	}
	for _, parent := range e.ParentKustomizations {
		if parent.Kustomization == nil || parent.Source.Source != source {
			continue
		}
		for _, entry := range parent.Kustomization.Status.History {
			if extractHash(entry.Meta.Revision) == hash || extractHash(entry.Meta.OriginRevision) == hash {
				return true
			}
		}
	}
	return false
}
