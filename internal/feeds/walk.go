package feeds

import (
	"context"
	"iter"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/lists"
)

// The sources of a walk's cookbooks.
const (
	recommended = iota
	ranked
	olderMarks
	newerMarks
	// The sources above are snapshots.
	sourceCount
	latest = sourceCount
)

// sources is a set of snapshot sources.
type sources uint8

const (
	inRecommended sources = 1 << recommended
	inRanked      sources = 1 << ranked
	inMarks       sources = 1<<olderMarks | 1<<newerMarks
)

// stages is the order of a walk: first what the account had not been shown,
// then what it had. Every cookbook passes the conditions of exactly one.
var stages = [...]struct {
	source       int
	only, except sources
}{
	{source: recommended, except: inMarks},
	{source: ranked, except: inMarks | inRecommended},
	{source: latest, except: inMarks | inRecommended | inRanked},
	{source: recommended, only: inMarks},
	{source: ranked, only: inMarks, except: inRecommended},
	{source: olderMarks, except: inRecommended | inRanked},
	{source: newerMarks, except: inRecommended | inRanked},
}

// walk is an origin with its snapshots read, for one request.
type walk struct {
	origin
	cookbookIDs [sourceCount][]int64
	// member says which of the indexed sources have a cookbook.
	member  map[int64]sources
	indexed sources
}

// begin starts a walk with the snapshots that are in use now.
func (f *Feeds) begin(ctx context.Context, accountID int64) (*walk, error) {
	o := origin{accountID: accountID}
	shop, err := f.current.Get(ctx, everyone)
	if err != nil {
		return nil, err
	}
	o.snapshots[ranked] = shop.Lead
	if accountID != everyone {
		own, err := f.current.Get(ctx, accountID)
		if err != nil {
			return nil, err
		}
		o.snapshots[recommended], o.snapshots[olderMarks], o.snapshots[newerMarks] = own.Lead, own.OlderMarks, own.NewerMarks
	}
	w, err := f.open(ctx, o, cache.Referenced)
	if err == nil {
		w.marked = int64(len(w.cookbookIDs[newerMarks]))
	}
	return w, err
}

// resume goes on with a walk that any server may have begun.
func (f *Feeds) resume(ctx context.Context, o origin) (*walk, error) {
	w, err := f.open(ctx, o, cache.Asked)
	if err != nil {
		return nil, err
	}
	marks := w.cookbookIDs[newerMarks]
	if int64(len(marks)) < o.marked {
		marks, err = f.reloadMarks(ctx, o, marks)
	}
	if err != nil {
		return nil, err
	} else if int64(len(marks)) < o.marked {
		return nil, expired()
	}
	w.cookbookIDs[newerMarks] = marks[:o.marked]
	return w, nil
}

// reloadMarks bypasses the cache, for a cursor with more marks than cachedMarks:
// their writer may not have invalidated them yet. If the database lacks them too,
// the cursor is made up, and no other costs a query until the marks change.
func (f *Feeds) reloadMarks(ctx context.Context, o origin, cachedMarks []int64) (marks []int64, err error) {
	id := o.snapshots[newerMarks]
	if count := f.verifiedMarkCounts.Get(uint64(id)); count != nil && *count == len(cachedMarks) {
		return cachedMarks, nil
	}
	err = f.cache.Load(ctx, func(ctx context.Context) error {
		found, err := f.loadSnapshots(ctx, []int64{id})
		if found[id] != nil {
			marks = found[id].CookbookIDs
		}
		return err
	})
	if err == nil && int64(len(marks)) < o.marked {
		f.verifiedMarkCounts.Put(uint64(id), len(marks), 0)
	}
	return marks, err
}

func (f *Feeds) open(ctx context.Context, o origin, trust cache.Trust) (*walk, error) {
	wanted := make([]int64, 0, sourceCount)
	for _, id := range o.snapshots {
		if id != 0 {
			wanted = append(wanted, id)
		}
	}
	entries, err := f.snapshots.Entries(ctx, wanted, trust)
	if err != nil {
		return nil, err
	}
	w := &walk{origin: o}
	for source, id := range o.snapshots {
		if id == 0 {
			continue
		}
		found := entries[0].Value(cache.RecorderOf(ctx))
		if found == nil || (found.AccountID != everyone && found.AccountID != o.accountID) { // Anyone can compute a checksum.
			return nil, expired()
		}
		w.cookbookIDs[source], entries = found.CookbookIDs, entries[1:]
	}
	return w, nil
}

// has reports whether any of some sources has a cookbook. It indexes only the
// sources that it is asked about, so a page of the ranking costs no pass over it.
func (w *walk) has(some sources, cookbookID int64) bool {
	for source := 0; some&^w.indexed != 0; source++ {
		if bit := sources(1) << source; some&^w.indexed&bit != 0 {
			w.index(bit, w.cookbookIDs[source])
		}
	}
	return w.member[cookbookID]&some != 0
}

func (w *walk) index(source sources, cookbookIDs []int64) {
	if w.indexed |= source; w.member == nil && len(cookbookIDs) > 0 {
		w.member = make(map[int64]sources, max(len(cookbookIDs), len(w.cookbookIDs[olderMarks])+len(w.cookbookIDs[newerMarks])))
	}
	for _, id := range cookbookIDs {
		w.member[id] |= source
	}
}

func (w *walk) admits(p place) bool {
	s := &stages[p.stage]
	return !w.has(s.except, p.Item.ID) && (s.only == 0 || w.has(s.only, p.Item.ID))
}

// places yields the walk's places beyond one, deleted cookbooks among them.
func (w *walk) places(p place, scan func(lists.Item) iter.Seq2[lists.Item, error]) iter.Seq2[place, error] {
	return func(yield func(place, error) bool) {
		for ; p.stage < int64(len(stages)); p = (place{stage: p.stage + 1}) {
			source := stages[p.stage].source
			if source == latest {
				for item, err := range scan(p.Item) {
					if p.Item = item; (err != nil || w.admits(p)) && !yield(p, err) {
						return
					}
				}
				continue
			}
			for cookbookIDs := w.cookbookIDs[source]; p.passed < int64(len(cookbookIDs)); {
				p.Item.ID = cookbookIDs[p.passed]
				if p.passed++; w.admits(p) && !yield(p, nil) {
					return
				}
			}
		}
	}
}
