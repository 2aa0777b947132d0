package database

// Index turns rows into a map, with a function that gives each one's key and value.
func Index[K comparable, Row, V any](rows []Row, entry func(Row) (K, V)) map[K]V {
	values := make(map[K]V, len(rows))
	for _, row := range rows {
		key, value := entry(row)
		values[key] = value
	}
	return values
}
