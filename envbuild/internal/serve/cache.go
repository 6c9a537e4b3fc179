package serve

import "sync"

// cacheKey names one read of one state. States never change, so an entry never goes stale.
// It holds a version and not the world, so that the cache keeps no ended episode alive.
type cacheKey struct {
	version      uint64
	method, host string // empty for a tool call
	route, input string
}

// answerCache holds rendered answers in two generations. When the newer is full, the older is dropped whole.
type answerCache struct {
	mu           sync.RWMutex
	newer, older map[cacheKey]cacheEntry
	used, half   int
}

type cacheEntry struct {
	answer any
	size   int
}

const cacheEntryOverhead = 512

func newAnswerCache(budget int) *answerCache {
	return &answerCache{newer: map[cacheKey]cacheEntry{}, half: budget / 2}
}

func (c *answerCache) get(key cacheKey) any {
	c.mu.RLock()
	entry, fresh := c.newer[key]
	if !fresh {
		entry = c.older[key]
	}
	c.mu.RUnlock()
	if !fresh && entry.answer != nil {
		c.put(key, entry.answer, entry.size)
	}
	return entry.answer
}

func (c *answerCache) put(key cacheKey, answer any, size int) {
	cost := size + len(key.host) + len(key.route) + len(key.input) + cacheEntryOverhead
	if cost > c.half/4 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used += cost; c.used > c.half {
		c.older, c.newer, c.used = c.newer, map[cacheKey]cacheEntry{}, cost
	}
	c.newer[key] = cacheEntry{answer, size}
}
