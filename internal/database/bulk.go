package database

import (
	"maps"
	"slices"
)

// RowsPerStatement keeps a bulk statement within the 32,766 arguments that SQLite allows.
const RowsPerStatement = 2000

// ReadAll calls read for the distinct ids but 0, in ascending runs that each fit
// a statement, and so not at all if there are none.
func ReadAll[V any](ids []int64, read func([]int64) (map[int64]V, error)) (map[int64]V, error) {
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id int64) bool { return id == 0 })
	all := map[int64]V{}
	for some := range slices.Chunk(ids, RowsPerStatement) {
		values, err := read(some)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, values)
	}
	return all, nil
}
