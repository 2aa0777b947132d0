package loaders

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/feeds"
	"github.com/larder/larder/internal/lists"
)

// Page reads one page of a list.
func (l *Loaders) Page(ctx context.Context, r lists.Request) (*lists.Page, error) {
	head, err := l.heads.Load(ctx, string(r.List), cache.Asked)
	if err != nil {
		return nil, err
	}
	return l.shop.Lists.Read(ctx, r, head)
}

// PageOf reads one page of an author's cookbooks, having fetched the same
// page, and its cookbooks, for the author's siblings if it is within their heads.
func (l *Loaders) PageOf(ctx context.Context, author *accounts.Author, r lists.Request) (*lists.Page, error) {
	type relation struct {
		request lists.Request
		need    need
	}
	same := relation{r, needOf(ctx)}
	same.request.List = ""
	var names []string
	for _, sibling := range l.Authors.siblings(author.ID, same) {
		names = append(names, string(lists.ByAuthor(sibling.ID)))
	}
	heads, err := l.heads.lookAhead(ctx, names, cache.Asked)
	if err != nil {
		return nil, err
	}
	var cookbookIDs []int64
	for _, head := range heads {
		if page := r.FromHead(head); page != nil {
			cookbookIDs = append(cookbookIDs, page.IDs()...)
		}
	}
	if same.need&needCards != 0 {
		err = l.cards.fetch(ctx, cookbookIDs, cache.Referenced)
	}
	if same.need&needWhole != 0 && err == nil {
		err = l.whole.fetch(ctx, cookbookIDs, cache.Referenced)
	}
	if err != nil {
		return nil, err
	}
	return l.Page(ctx, r)
}

// RankedPage reads one page of a ranked feed, which counts as shown only if the field selects its cookbooks.
func (l *Loaders) RankedPage(ctx context.Context, r feeds.Request) (*lists.Page, error) {
	r.Shows = needOf(ctx) != 0
	return l.shop.Feeds.Page(ctx, r)
}
