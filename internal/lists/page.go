package lists

import (
	"context"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/fault"
)

// Request asks for one page of a list.
type Request struct {
	List  Name
	size  int
	after *Item
	skip  int // how many newer items there are, for a numbered page
}

// After asks for the first items that follow a cursor, or the newest ones.
func (n Name) After(first int, cursor *string) (Request, error) {
	r := Request{List: n, size: first}
	if err := CheckFirst(first); err != nil || cursor == nil {
		return r, err
	}
	item, err := n.parseCursor(*cursor)
	r.after = &item
	return r, err
}

// CheckFirst refuses a page size that is out of range.
func CheckFirst(first int) error {
	if first < 1 || first > MaxPage {
		return fault.New(fault.BadUserInput, "`first` must be from 1 to %d.", MaxPage)
	}
	return nil
}

// Numbered asks for a page by its number, from 1.
func (n Name) Numbered(number, size int) (Request, error) {
	switch {
	case size < 1 || size > MaxPage:
		return Request{}, fault.New(fault.BadUserInput, "`size` must be from 1 to %d.", MaxPage)
	case number < 1:
		return Request{}, fault.New(fault.BadUserInput, "`number` must be 1 or more.")
	}
	return Request{List: n, size: size, skip: (number - 1) * size}, nil
}

// Page is the answer to a request.
type Page struct {
	Request
	Items      []Item
	TotalCount int
	HasNext    bool
	// Walk is nil unless another package has put the items in an order of its own.
	Walk Walk
}

// Walk is how a page that is not newest first tells its place.
type Walk interface {
	// Cursor returns the cursor of the page's item with this index.
	Cursor(i int) string
	// Resumed reports whether the page was asked for with a cursor.
	Resumed() bool
}

// Cursor returns the cursor of the item with this index.
func (p *Page) Cursor(i int) string {
	if p.Walk != nil {
		return p.Walk.Cursor(i)
	}
	return p.List.Cursor(p.Items[i])
}

// HasPrevious reports whether the page was asked for from somewhere past the start.
func (p *Page) HasPrevious() bool {
	return p.after != nil || p.skip > 0 || (p.Walk != nil && p.Walk.Resumed())
}

// Number is a numbered page's number.
func (p *Page) Number() int { return p.skip/p.size + 1 }

// PageCount is how many pages of this size the list has.
func (p *Page) PageCount() int { return (p.TotalCount + p.size - 1) / p.size }

// IDs returns the items' ids.
func (p *Page) IDs() []int64 {
	ids := make([]int64, len(p.Items))
	for i, item := range p.Items {
		ids[i] = item.ID
	}
	return ids
}

// page cuts the page from the items at and beyond its start.
func (r Request) page(items []Item, total int) *Page {
	hasNext := len(items) > r.size
	if r.after == nil {
		hasNext = r.skip+r.size < total
	}
	return &Page{Request: r, Items: items[:min(len(items), r.size)], TotalCount: total, HasNext: hasNext}
}

// FromHead returns the page if the head is enough to tell it, or else nil.
func (r Request) FromHead(head *Slice) *Page {
	if head == nil {
		return r.page(nil, 0)
	}
	if r.skip >= head.Size {
		return r.page(nil, head.Size)
	}
	items, needed := head.Items[min(r.skip, len(head.Items)):], r.size
	if r.after != nil {
		items = sliceAfter(head.Items, *r.after)
		needed++ // Only the next item can tell whether there is one.
	}
	if needed > len(items) && !head.isComplete() {
		return nil
	}
	return r.page(items, head.Size)
}

// Read answers a request, given the list's head.
func (l *Lists) Read(ctx context.Context, r Request, head *Slice) (*Page, error) {
	if page := r.FromHead(head); page != nil {
		return page, nil
	}
	read := l.fromChunks
	if r.after != nil {
		read = l.readAfterCursor
	}
	if page, err := read(ctx, r, head); page != nil || err != nil {
		return page, err
	}

	// The list has a new version whose writer has not yet invalidated the head.
	var page *Page
	err := l.cache.Load(ctx, func(ctx context.Context) error {
		return l.db.Snapshot(ctx, func(client *ent.Client) (err error) {
			page, err = l.queryPage(ctx, client, r)
			return err
		})
	})
	return page, err
}

// fromChunks returns nil when the head's version is gone. It reads only chunks
// that start below the head; they are full, so new items cannot change them.
func (l *Lists) fromChunks(ctx context.Context, r Request, head *Slice) (*Page, error) {
	items := slices.Clone(head.Items[min(r.skip, len(head.Items)):])
	newest := head.Size - 1 - r.skip - len(items) // Positions count from the oldest item.
	oldest := max(0, head.Size-r.skip-r.size)

	var addresses []string
	for index := newest / chunkSize; index >= oldest/chunkSize; index-- {
		addresses = append(addresses, address{list: r.List, version: head.Version, index: index}.String())
	}
	chunks, err := l.chunks.GetMany(ctx, addresses)
	if err != nil || slices.Contains(chunks, nil) {
		return nil, err
	}
	skip := chunkSize - 1 - newest%chunkSize
	for _, chunk := range chunks {
		items, skip = append(items, chunk.Items[min(skip, len(chunk.Items)):]...), 0
	}
	return r.page(items, head.Size), nil
}

// Bounds returns the size of the page and the item that it follows, if any, for
// a list that another package keeps and that only borrows this one's cursors.
func (r Request) Bounds() (size int, after *Item) { return r.size, r.after }
