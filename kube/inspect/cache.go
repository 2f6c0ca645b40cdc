package inspect

import (
	"container/list"
	"sync"

	"hrtop/model"
	"hrtop/model/record"
)

// recordVersion identifies a Secret's content. It includes the name, since an object from a file can lack a UID.
type recordVersion struct {
	secret               model.Key
	uid, resourceVersion string
}

type cacheEntry struct {
	version recordVersion
	payload *record.Payload
}

// payloadCache is an LRU cache of payloads, bounded by their total size.
type payloadCache struct {
	mu        sync.Mutex
	freeBytes int
	lruList   list.List
	entries   map[recordVersion]*list.Element
}

func newPayloadCache(size int) *payloadCache {
	return &payloadCache{freeBytes: size, entries: map[recordVersion]*list.Element{}}
}

func (c *payloadCache) getPayload(key recordVersion) *record.Payload {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		return nil
	}
	c.lruList.MoveToFront(element)
	return element.Value.(cacheEntry).payload
}

func (c *payloadCache) putPayload(key recordVersion, payload *record.Payload) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.entries[key]; ok {
		return
	}
	c.entries[key] = c.lruList.PushFront(cacheEntry{key, payload})
	c.freeBytes -= payload.Size()
	for c.freeBytes < 0 {
		oldestEntry := c.lruList.Remove(c.lruList.Back()).(cacheEntry)
		delete(c.entries, oldestEntry.version)
		c.freeBytes += oldestEntry.payload.Size()
	}
}
