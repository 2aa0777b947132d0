package transfer

// Named finds the rows for lines that have both an optional id and a unique
// name, such as a handle.
type Named[Row any] struct {
	// What is the name's field, for messages.
	What  string
	byID  map[int64]string
	byKey map[string]namedRow[Row]
}

type namedRow[Row any] struct {
	id  int64
	row *Row
}

// Add makes a row known.
func (n *Named[Row]) Add(id int64, key string, row *Row) {
	if n.byID == nil {
		n.byID, n.byKey = map[int64]string{}, map[string]namedRow[Row]{}
	}
	n.byID[id], n.byKey[key] = key, namedRow[Row]{id, row}
}

// Match returns the row that a line is for, or nil for a new one. When the id
// and the name point at different rows it refuses: a file from another shop
// must not turn one account or product into another.
func Match[T, Row any](n *Named[Row], line *Line[T], id *int64, key string) (*Row, error) {
	found := n.byKey[key]
	if id == nil || found.id == *id {
		return found.row, nil
	}
	if other, taken := n.byID[*id]; taken {
		return nil, line.Refuse("id %d already belongs to the %s %q", *id, n.What, other)
	}
	if found.row != nil {
		return nil, line.Refuse("the %s %q already has id %d", n.What, key, found.id)
	}
	return nil, nil
}
