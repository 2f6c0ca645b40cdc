package cluster

import "sync"

// lockEntry locks the mutex stored for key in locks, and returns its Unlock function.
func lockEntry[K comparable](locks *sync.Map, key K) (unlock func()) {
	entry, _ := locks.LoadOrStore(key, new(sync.Mutex))
	lock := entry.(*sync.Mutex)
	lock.Lock()
	return lock.Unlock
}
