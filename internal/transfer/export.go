package transfer

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
)

// Export writes every row as a line that [Kind.Import] reads. It is not one
// snapshot: a row that changes meanwhile appears once, old or new.
func (k Kind[T]) Export(ctx context.Context, w io.Writer, progress func(lines int)) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	for after := int64(0); ; {
		lines, err := k.Page(ctx, after, maxBatchLines)
		if err != nil {
			return err
		}
		if len(lines) == 0 {
			return buffer.Flush()
		}
		for i := range lines {
			if err := encoder.Encode(&lines[i]); err != nil {
				return err
			}
		}
		after = *k.ID(&lines[len(lines)-1])
		progress(len(lines))
	}
}
