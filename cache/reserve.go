package cache

// SetExternalBytes counts memory that the caller holds outside the cache against
// [Options.MemoryBytes], evicting values if necessary. At most half of the budget
// is given up. Each call replaces the previous amount, and takes the eviction lock.
func (c *Cache) SetExternalBytes(bytes int64) {
	c.filters.Lock()
	defer c.filters.Unlock()
	c.externalBytes = min(bytes, c.options.MemoryBytes/2)
	c.resizeMemory()
}

// resizeMemory leaves to values what filters and the caller do not hold. The caller holds the filters' lock.
func (c *Cache) resizeMemory() { c.memory.SetMaximum(c.roomBeside(c.filters.total + c.externalBytes)) }
