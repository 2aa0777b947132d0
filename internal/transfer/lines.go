package transfer

import (
	"fmt"
	"iter"
)

const (
	maxLineBytes = 2 << 20
	// A batch is one transaction and a few statements. Escaping can make text
	// seven times as long, and MariaDB accepts packets of 16 MiB.
	maxBatchLines = 500
	maxBatchBytes = 1 << 20
)

// Line is one object of a file, or one row of a table.
type Line[T any] struct {
	Number int
	Value  T
	size   int
}

// Refuse returns an error that names the line.
func (l *Line[T]) Refuse(format string, args ...any) error { return refuse(l.Number, format, args...) }

func refuse(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

// batches groups lines. It ends at the first error.
func batches[T any](lines iter.Seq2[Line[T], error]) iter.Seq2[[]Line[T], error] {
	return func(yield func([]Line[T], error) bool) {
		var batch []Line[T]
		size := 0
		for line, err := range lines {
			// The lines before a bad one go first, so that the earliest fault is the one reported.
			if len(batch) > 0 && (err != nil || len(batch) == maxBatchLines || size+line.size > maxBatchBytes) {
				if !yield(batch, nil) {
					return
				}
				batch, size = nil, 0
			}
			if err != nil {
				yield(nil, err)
				return
			}
			batch, size = append(batch, line), size+line.size
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}

// ahead runs seq in a goroutine, one step ahead, so that parsing a batch
// overlaps with the database's work on the one before.
func ahead[T any](seq iter.Seq2[T, error]) iter.Seq2[T, error] {
	type step struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		steps, stop := make(chan step), make(chan struct{})
		go func() {
			defer close(steps)
			for value, err := range seq {
				select {
				case steps <- step{value, err}:
				case <-stop:
					return
				}
			}
		}()
		wanted := true
		for s := range steps { // To the end, so that the goroutine has let go of its reader.
			if wanted && !yield(s.value, s.err) {
				wanted = false
				close(stop)
			}
		}
	}
}
