package cookbooks

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/text"
)

const (
	maxTextBytes = 256 << 10
	maxTitle     = 200
	maxFoods     = 200
	maxSteps     = 200
	maxPinned    = 100
)

// Fields is what an author says of a cookbook. What is left out keeps its value.
type Fields struct {
	Title     graphql.Omittable[*string]
	Summary   graphql.Omittable[*string]
	Category  graphql.Omittable[*string]
	CoverURL  graphql.Omittable[*string]
	VideoURL  graphql.Omittable[*string]
	ImageURLs graphql.Omittable[[]string]
	Foods     graphql.Omittable[[]column.Food]
	Steps     graphql.Omittable[[]column.Step]
	// pins is nil to match by tag.
	pins graphql.Omittable[[]int64]
}

// revise returns what the fields make of a whole cookbook, which is nil for a
// new one. The products in missing do not exist.
func (f Fields) revise(old *Cookbook, missing map[int64]bool, form *text.Form) *Cookbook {
	c, body := &Cookbook{SkuIDs: []int64{}}, &Body{[]string{}, []column.Food{}, []column.Step{}}
	if old != nil {
		*c, *body = *old, *old.Body
	}
	c.Body = body

	if title, given := text.Given(f.Title); given || old == nil {
		c.Title = form.Required("title", title, maxTitle)
	}
	if summary, given := text.Given(f.Summary); given {
		c.Summary = form.Text("summary", summary, maxTextBytes)
	}
	if category, given := text.Given(f.Category); given || old == nil {
		c.Category = form.Name("category", category)
	}
	if url, given := f.CoverURL.ValueOK(); given {
		c.CoverURL = text.Optional(form.URL("coverUrl", url))
	}
	if url, given := f.VideoURL.ValueOK(); given {
		c.VideoURL = text.Optional(form.URL("videoUrl", url))
	}
	if urls, given := f.ImageURLs.ValueOK(); given {
		body.ImageURLs = form.Pictures("imageUrls", urls)
	}
	if foods, given := f.Foods.ValueOK(); given {
		body.Foods = text.Each(form, "foods", foods, maxFoods, func(field string, food column.Food) column.Food {
			checked := column.Food{Name: form.Required(field+".name", food.Name, maxTextBytes), Amount: form.Text(field+".amount", food.Amount, maxTextBytes)}
			if tag := text.Stored(food.Tag); strings.TrimSpace(tag) != "" {
				checked.Tag = new(form.Name(field+".tag", tag))
			}
			return checked
		})
	}
	if steps, given := f.Steps.ValueOK(); given {
		body.Steps = text.Each(form, "steps", steps, maxSteps, func(field string, step column.Step) column.Step {
			return column.Step{Text: form.Text(field+".text", step.Text, maxTextBytes), ImageURL: text.Optional(form.URL(field+".imageUrl", step.ImageURL))}
		})
	}
	if pins, given := f.pins.ValueOK(); given {
		c.Pinned, c.SkuIDs = pins != nil, checkPins(form, pins, c.SkuIDs, missing)
	}
	c.TagKeys = c.tagKeys()
	if size := c.textBytes(); size > maxTextBytes && form.Err() == nil {
		form.RefuseWhole(fault.Invalid, "A cookbook's text must be at most %d KiB in all, and this one has %d bytes.", maxTextBytes>>10, size)
	}
	return c
}

// checkPins accepts an id in currentPins even if it is in missing: an import may have pinned a product that the author cannot see.
func checkPins(form *text.Form, pins, currentPins []int64, missing map[int64]bool) []int64 {
	distinct := []int64{}
	if len(pins) > maxPinned {
		form.Refuse(fault.Invalid, "skuIds", "must have at most %d items", maxPinned)
		return distinct
	}
	for i, id := range pins {
		if missing[id] && !slices.Contains(currentPins, id) {
			form.Refuse(fault.NotFound, "skuIds."+strconv.Itoa(i), "names no product")
		}
		if !slices.Contains(distinct, id) {
			distinct = append(distinct, id)
		}
	}
	return distinct
}

// missingProducts finds the pinned products that do not exist or that viewer may not see.
// A product is never deleted or hidden again, so it needs no lock.
func missingProducts(ctx context.Context, client *ent.Client, viewer caller.Caller, fields ...Fields) (map[int64]bool, error) {
	missing := map[int64]bool{}
	for _, f := range fields {
		if pins := f.pins.Value(); len(pins) <= maxPinned {
			for _, id := range pins {
				missing[id] = true
			}
		}
	}
	for some := range slices.Chunk(slices.Sorted(maps.Keys(missing)), idsPerStatement) {
		found, err := client.Sku.Query().Where(sku.IDIn(some...), catalog.VisibleTo(viewer)).IDs(ctx)
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			delete(missing, id)
		}
	}
	return missing, nil
}

func (c *Cookbook) tagKeys() []string {
	keys := []string{}
	for _, food := range c.Body.Foods {
		if c.Pinned || food.Tag == nil {
			continue
		}
		if key := text.Key(*food.Tag); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *Cookbook) textBytes() int {
	size := len(c.Title) + len(c.Summary) + len(c.Category) + len(text.Stored(c.CoverURL)) + len(text.Stored(c.VideoURL))
	for _, url := range c.Body.ImageURLs {
		size += len(url)
	}
	for _, food := range c.Body.Foods {
		size += len(food.Name) + len(food.Amount) + len(text.Stored(food.Tag))
	}
	for _, step := range c.Body.Steps {
		size += len(step.Text) + len(text.Stored(step.ImageURL))
	}
	return size
}
