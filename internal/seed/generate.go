package seed

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/cookbooks"
)

// Authors post in bursts, so that one batch changes few authors' lists.
const cookbooksPerBurst = 10

func author(n int) map[string]any {
	return map[string]any{
		"handle": handlePrefix + strconv.Itoa(n),
		"name":   givenNames[n%len(givenNames)] + " " + kitchens[n/len(givenNames)%len(kitchens)],
		"bio":    bios[n%len(bios)],
	}
}

func product(n int) map[string]any {
	food := foods[n%len(foods)]
	return map[string]any{
		"code":        fmt.Sprintf("%s%04d", codePrefix, n),
		"title":       fmt.Sprintf("%s %s, %d g", brands[n/len(foods)%len(brands)], food, 50+n/len(foods)*25),
		"description": pitches[n%len(pitches)],
		"tags":        []string{food},
		"price":       strconv.Itoa(3 + n*7%60), // Whole, to suit any currency.
		"stock":       10_000,
	}
}

// writer makes up cookbooks, each newer than the last.
type writer struct {
	*rand.Rand
	authorIDs, skuIDs []int64
	authorship        *rand.Zipf
	at, step          clock.Instant
}

func newWriter(authorIDs, skuIDs []int64, from, step clock.Instant) *writer {
	random := rand.New(rand.NewPCG(1, uint64(len(authorIDs))))
	return &writer{random, authorIDs, skuIDs, rand.NewZipf(random, 1.01, 20, uint64(len(authorIDs)-1)), from, step}
}

func (w *writer) cookbooks(count int) []*cookbooks.Cookbook {
	batch := make([]*cookbooks.Cookbook, count)
	var authorID int64
	for i := range batch {
		if i%cookbooksPerBurst == 0 {
			authorID = w.authorIDs[w.authorship.Uint64()]
		}
		batch[i] = w.cookbook(authorID)
	}
	return batch
}

func (w *writer) cookbook(authorID int64) *cookbooks.Cookbook {
	body := &cookbooks.Body{ImageURLs: []string{}}
	for _, n := range w.Perm(len(foods))[:2+w.IntN(3)] {
		body.Foods = append(body.Foods, column.Food{Name: foods[n], Amount: w.pick(amounts), Tag: &foods[n]})
	}
	for _, stage := range steps {
		body.Steps = append(body.Steps, column.Step{Text: w.pick(stage)})
	}
	w.at += w.step
	return &cookbooks.Cookbook{
		AuthorID: authorID, CreatedAt: w.at, Body: body,
		Title:   fmt.Sprintf(w.pick(titles), body.Foods[0].Name, body.Foods[1].Name),
		Summary: w.pick(summaries), Category: w.pick(categories),
		CoverURL: new(fmt.Sprintf("https://media.example.com/covers/%012x.jpg", w.Uint64()>>16)),
		Pinned:   true, SkuIDs: []int64{w.skuIDs[w.IntN(len(w.skuIDs))]},
	}
}

func (w *writer) pick(from []string) string { return from[w.IntN(len(from))] }
