package cookbooks

import (
	"context"
	"fmt"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/internal/transfer"
	"github.com/larder/larder/worker"
)

// line is a cookbook in a file. Its lists are plain slices, unlike those of
// [Fields], so that a misspelt field inside one is noticed.
type line struct {
	ID        *int64                     `json:"id"`
	AuthorID  int64                      `json:"authorId"`
	Title     *string                    `json:"title"`
	Summary   *string                    `json:"summary"`
	Category  *string                    `json:"category"`
	CoverURL  graphql.Omittable[*string] `json:"coverUrl"`
	ImageURLs []string                   `json:"imageUrls"`
	VideoURL  graphql.Omittable[*string] `json:"videoUrl"`
	Foods     []column.Food              `json:"foods"`
	Steps     []column.Step              `json:"steps"`
	SkuIDs    graphql.Omittable[[]int64] `json:"skuIds"`
	CreatedAt *clock.Instant             `json:"createdAt"`
}

func (l *line) fields() Fields {
	return Fields{
		Title: setIf(l.Title != nil, l.Title), Summary: setIf(l.Summary != nil, l.Summary), Category: setIf(l.Category != nil, l.Category),
		CoverURL: l.CoverURL, VideoURL: l.VideoURL, ImageURLs: setIf(l.ImageURLs != nil, l.ImageURLs),
		Foods: setIf(l.Foods != nil, l.Foods), Steps: setIf(l.Steps != nil, l.Steps), pins: l.SkuIDs,
	}
}

func setIf[T any](given bool, value T) graphql.Omittable[T] {
	if !given {
		return graphql.Omittable[T]{}
	}
	return graphql.OmittableOf(value)
}

// claims keeps a line that has no id from matching what another line writes.
func (l *line) claims() []transfer.Claim {
	work := fmt.Sprint(l.AuthorID, " ", text.Stored(l.Title))
	claims := []transfer.Claim{{What: "author and title", Value: work, Shared: l.ID != nil || l.CreatedAt != nil}}
	if l.CreatedAt != nil {
		claims = append(claims, transfer.Claim{What: "author, title and createdAt", Value: fmt.Sprint(int64(*l.CreatedAt), " ", work), Shared: l.ID != nil})
	}
	return claims
}

// Format imports and exports cookbooks.
func (s *Cookbooks) Format() transfer.Format {
	return transfer.Kind[line]{ID: func(l *line) *int64 { return l.ID }, Claims: (*line).claims, Plan: s.planImport, Page: s.exportPage}
}

func (s *Cookbooks) planImport(ctx context.Context, client *ent.Client, lines []transfer.Line[line]) (plan transfer.Plan, err error) {
	authorIDs, fields := make([]int64, len(lines)), make([]Fields, len(lines))
	for i := range lines {
		authorIDs[i], fields[i] = lines[i].Value.AuthorID, lines[i].Value.fields()
	}
	authorIDs, err = accounts.LockAll(ctx, client, authorIDs...)
	if err != nil {
		return plan, err
	}
	authors := database.Index(authorIDs, func(id int64) (int64, bool) { return id, true })
	missing, err := missingProducts(ctx, client, caller.Caller{IsAdmin: true}, fields...)
	if err != nil {
		return plan, err
	}
	matches, err := lockMatches(ctx, client, lines)
	if err != nil {
		return plan, err
	}

	revisions := make([]revision, len(lines))
	for i := range lines {
		l, form, r := &lines[i].Value, &text.Form{}, &revisions[i]
		if len(matches[i]) > 0 {
			_, r.old = wholeOf(matches[i][0])
		}
		r.new = fields[i].revise(r.old, missing, form)
		switch {
		case form.Err() != nil:
			return plan, lines[i].Refuse("%v", form.Err())
		case !authors[l.AuthorID]:
			return plan, lines[i].Refuse("authorId %d names no author; import the authors first", l.AuthorID)
		case len(matches[i]) > 1:
			return plan, lines[i].Refuse("matches both cookbook %d and cookbook %d; give it an id", matches[i][0].ID, matches[i][1].ID)
		case r.old != nil && r.old.AuthorID != l.AuthorID:
			return plan, lines[i].Refuse("id %d already belongs to a cookbook by author %d", r.old.ID, r.old.AuthorID)
		case l.CreatedAt != nil:
			r.new.CreatedAt = *l.CreatedAt
		case r.old == nil:
			r.new.CreatedAt = clock.Now(ctx)
		}
		if r.new.AuthorID = l.AuthorID; l.ID != nil {
			r.new.ID = *l.ID
		}
		plan.Count(r.old != nil, r.changes())
	}
	plan.Write = func(ctx context.Context, tx *worker.Tx) error { return s.store(ctx, tx, revisions) }
	return plan, nil
}

// lockMatches returns the rows that each line matches: by its id or, with
// none, by its author, its title and its createdAt if it has one.
func lockMatches(ctx context.Context, client *ent.Client, lines []transfer.Line[line]) ([][]*ent.Cookbook, error) {
	type identity struct {
		id, authorID int64
		title        string
		dated        bool
		createdAt    clock.Instant
	}
	identities := make([]identity, len(lines))
	var cookbookIDs []int64
	var works []predicate.Cookbook
	for i := range lines {
		l := &lines[i].Value
		if l.ID != nil {
			identities[i], cookbookIDs = identity{id: *l.ID}, append(cookbookIDs, *l.ID)
			continue
		}
		identities[i] = identity{authorID: l.AuthorID, title: text.Stored(l.Title)}
		terms := []predicate.Cookbook{cookbook.Title(identities[i].title), cookbook.AuthorID(l.AuthorID)}
		if l.CreatedAt != nil {
			identities[i].dated, identities[i].createdAt = true, *l.CreatedAt
			terms = append(terms, cookbook.CreatedAt(*l.CreatedAt))
		}
		works = append(works, cookbook.And(terms...))
	}
	if len(works) > 0 {
		found, err := client.Cookbook.Query().Where(cookbook.Or(works...)).IDs(ctx)
		if err != nil {
			return nil, err
		}
		cookbookIDs = append(cookbookIDs, found...)
	}
	rows, err := client.Cookbook.Query().Where(cookbook.IDIn(cookbookIDs...), database.ForUpdate).All(ctx)

	byIdentity := map[identity][]*ent.Cookbook{}
	for _, row := range rows {
		for _, key := range []identity{{id: row.ID}, {0, row.AuthorID, row.Title, false, 0}, {0, row.AuthorID, row.Title, true, row.CreatedAt}} {
			byIdentity[key] = append(byIdentity[key], row)
		}
	}
	matches := make([][]*ent.Cookbook, len(lines))
	for i, key := range identities {
		matches[i] = byIdentity[key]
	}
	return matches, err
}

func (s *Cookbooks) exportPage(ctx context.Context, after int64, limit int) ([]line, error) {
	rows, err := s.db.Read.Cookbook.Query().Where(cookbook.IDGT(after)).Order(cookbook.ByID()).Limit(limit).All(ctx)
	lines := make([]line, len(rows))
	for i, row := range rows {
		lines[i] = line{
			ID: &row.ID, AuthorID: row.AuthorID, Title: &row.Title, Summary: &row.Summary, Category: &row.Category,
			CoverURL: graphql.OmittableOf(text.Optional(row.CoverURL)), VideoURL: graphql.OmittableOf(text.Optional(row.VideoURL)),
			ImageURLs: row.ImageUrls, Foods: row.Foods, Steps: row.Steps, SkuIDs: setIf(row.Pinned, row.SkuIds), CreatedAt: &row.CreatedAt,
		}
	}
	return lines, err
}
