package preview

import (
	"errors"
	"testing"
)

func TestArtifactCache_EvictsLeastRecentlyUsed(t *testing.T) {
	var cache artifactCache
	var downloads string
	content := make([]byte, maxArtifactSize/2)
	for _, digest := range []string{"a", "b", "a", "c", "a", "b"} {
		_, _ = cache.getOrDownload(t.Context(), digest, func() ([]byte, error) {
			downloads += digest
			return content, nil
		})
	}
	if downloads != "abcb" {
		t.Errorf("got downloads %q, expected %q", downloads, "abcb")
	}
}

func TestArtifactCache_RetriesAfterError(t *testing.T) {
	var cache artifactCache
	_, firstErr := cache.getOrDownload(t.Context(), "a", func() ([]byte, error) { return nil, errors.New("timeout") })
	content, err := cache.getOrDownload(t.Context(), "a", func() ([]byte, error) { return []byte("chart"), nil })
	if firstErr == nil || err != nil || string(content) != "chart" {
		t.Errorf("got error %v, then %q and %v; expected an error, then the content", firstErr, content, err)
	}
}
