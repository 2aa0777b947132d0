package lists

import (
	"context"
	"iter"
)

// Scan yields a list's items that are older than after, or all if it is zero, newest first.
func (l *Lists) Scan(ctx context.Context, name Name, head *Slice, after Item) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		if head == nil {
			return
		}
		last, page := after, &Page{Items: head.Items, HasNext: !head.isComplete()}
		if after != (Item{}) {
			page.Items = sliceAfter(head.Items, after)
		}
		for {
			for _, last = range page.Items {
				if !yield(last, nil) {
					return
				}
			}
			if !page.HasNext {
				return
			}
			var err error
			if page, err = l.Read(ctx, Request{List: name, size: MaxPage, after: new(last)}, head); err != nil {
				yield(last, err)
				return
			}
		}
	}
}
