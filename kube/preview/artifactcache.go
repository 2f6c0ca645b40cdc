package preview

import (
	"context"
	"slices"
	"sync"
)

// artifactCache holds the most recently used artifacts by digest, up to maxArtifactSize bytes in total.
// The zero value is empty.
type artifactCache struct {
	mu sync.Mutex
	// entries is ordered from the most to the least recently used.
	entries []*artifactEntry
}

type artifactEntry struct {
	digest string
	// downloadLock is a mutex whose acquisition a context can cancel.
	downloadLock chan struct{}
	// content is nil until a download succeeds. Writing it requires downloadLock and artifactCache.mu.
	content []byte
}

// getOrDownload shares one download between concurrent callers. It does not cache errors.
func (c *artifactCache) getOrDownload(
	ctx context.Context, digest string, download func() ([]byte, error),
) ([]byte, error) {
	entry := c.promoteEntry(digest)
	select {
	case entry.downloadLock <- struct{}{}:
		defer func() { <-entry.downloadLock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if entry.content == nil {
		content, err := download()
		if err != nil {
			return nil, err
		}
		c.storeContent(entry, content)
	}
	return entry.content, nil
}

// promoteEntry moves the entry of digest to the front, and creates it if it is absent.
func (c *artifactCache) promoteEntry(digest string) *artifactEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := &artifactEntry{digest: digest, downloadLock: make(chan struct{}, 1)}
	if i := slices.IndexFunc(c.entries, func(other *artifactEntry) bool { return other.digest == digest }); i >= 0 {
		entry = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	c.entries = slices.Insert(c.entries, 0, entry)
	return entry
}

// storeContent sets entry.content, and evicts the entries that exceed the size limit.
func (c *artifactCache) storeContent(entry *artifactEntry, content []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry.content = content
	totalSize := 0
	c.entries = slices.DeleteFunc(c.entries, func(other *artifactEntry) bool {
		totalSize += len(other.content)
		return totalSize > maxArtifactSize
	})
}
