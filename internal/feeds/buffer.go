package feeds

import (
	"maps"
	"slices"
	"sync"
)

const (
	// A full buffer takes about 15 MiB.
	bufferLimit = 200_000
	// Rows can be some kilobytes each, and stay locked until their batch commits.
	rowsPerWrite = 200
)

// buffer holds distinct values for each owner until they are written.
type buffer struct {
	mutex  sync.Mutex
	held   map[[2]int64]struct{}
	owners map[int64][]int64
}

// add reports false if there was no room for all of the values.
func (b *buffer) add(owner int64, values ...int64) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.held == nil {
		b.held, b.owners = map[[2]int64]struct{}{}, map[int64][]int64{}
	}
	for _, value := range values {
		pair := [2]int64{owner, value}
		if _, repeat := b.held[pair]; repeat {
			continue
		}
		if len(b.held) == bufferLimit {
			return false
		}
		b.held[pair], b.owners[owner] = struct{}{}, append(b.owners[owner], value)
	}
	return true
}

// drain hands everything to write, in batches of ascending owners. After a
// failure it keeps the rest, that batch included, so write must be safe to repeat.
func (b *buffer) drain(write func(owners []int64, values map[int64][]int64) error) (err error) {
	b.mutex.Lock()
	values := b.owners
	b.held, b.owners = nil, nil
	b.mutex.Unlock()

	for owners := range slices.Chunk(slices.Sorted(maps.Keys(values)), rowsPerWrite) {
		if err == nil {
			err = write(owners, values)
		}
		for i := 0; err != nil && i < len(owners); i++ {
			b.add(owners[i], values[owners[i]]...)
		}
	}
	return err
}
