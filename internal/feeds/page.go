package feeds

import (
	"context"
	"iter"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/lists"
)

// Request asks for one page of a ranked feed.
type Request struct {
	// AccountID is whose FOR_YOU it is, or 0 for POPULAR.
	AccountID int64
	First     int
	After     *string
	// Shows is whether the account will see the page's cookbooks.
	Shows bool
}

// Page answers a request. It reads only through the cache, so its answer can be
// kept. That holds for FOR_YOU too: to repeat a page would mark nothing more,
// and writing its marks outdates it.
func (f *Feeds) Page(ctx context.Context, r Request) (*lists.Page, error) {
	if err := lists.CheckFirst(r.First); err != nil {
		return nil, err
	}
	w, from, err := f.walkOf(ctx, r)
	if err != nil {
		return nil, err
	}
	head, err := f.lists.Heads.Get(ctx, string(lists.Feed))
	if err != nil {
		return nil, err
	}
	scan := func(after lists.Item) iter.Seq2[lists.Item, error] { return f.lists.Scan(ctx, lists.Feed, head, after) }
	places, err := f.take(ctx, w.places(from, scan), r.First+1)
	if err != nil {
		return nil, err
	}

	page := &lists.Page{HasNext: len(places) > r.First, Walk: &leg{w.origin, places, r.After != nil}}
	if head != nil {
		page.TotalCount = head.Size
	}
	page.Items = make([]lists.Item, min(len(places), r.First))
	for i := range page.Items {
		page.Items[i] = places[i].Item
	}
	if r.Shows && r.AccountID != everyone {
		unmarked := slices.DeleteFunc(page.IDs(), func(id int64) bool { return w.has(inMarks, id) })
		if !f.marks.add(r.AccountID, unmarked...) {
			cache.RecorderOf(ctx).Spoil() // The next request must try again.
		}
	}
	return page, nil
}

func (f *Feeds) walkOf(ctx context.Context, r Request) (*walk, place, error) {
	if r.After == nil {
		w, err := f.begin(ctx, r.AccountID)
		return w, place{}, err
	}
	c, err := parseCursor(*r.After, r.AccountID)
	if err != nil {
		return nil, place{}, err
	}
	w, err := f.resume(ctx, c.origin)
	return w, c.place, err
}

// take returns at least n places whose cookbooks exist, or all that there are.
func (f *Feeds) take(ctx context.Context, places iter.Seq2[place, error], n int) ([]place, error) {
	taken, checked, spare := make([]place, 0, n), 0, 0
	for p, err := range places {
		if err != nil {
			return nil, err
		}
		if taken = append(taken, p); len(taken) < n+spare {
			continue
		}
		if taken, err = f.dropDeleted(ctx, taken, checked); err != nil || len(taken) >= n {
			return taken, err
		}
		checked, spare = len(taken), 2*spare+4 // A long run of deleted cookbooks takes few rounds.
	}
	return f.dropDeleted(ctx, taken, checked)
}

// dropDeleted looks at the places from an index on. Only snapshots can be out of date: the latest are a list.
func (f *Feeds) dropDeleted(ctx context.Context, places []place, from int) ([]place, error) {
	doubtful := func(p place) bool { return stages[p.stage].source != latest }
	cookbookIDs := make([]int64, 0, len(places)-from)
	for _, p := range places[from:] {
		if doubtful(p) {
			cookbookIDs = append(cookbookIDs, p.Item.ID)
		}
	}
	cards, err := f.cards.GetMany(ctx, cookbookIDs)
	if err != nil {
		return nil, err
	}
	kept := places[:from]
	for _, p := range places[from:] {
		exists := true
		if doubtful(p) {
			exists, cards = cards[0] != nil, cards[1:]
		}
		if exists {
			kept = append(kept, p)
		}
	}
	return kept, nil
}

// leg is the part of a walk that one page covers.
type leg struct {
	origin  origin
	places  []place
	resumed bool
}

func (l *leg) Cursor(i int) string {
	return (&cursor{l.origin, l.places[i], l.places[i].Item}).String()
}
func (l *leg) Resumed() bool { return l.resumed }
