package loaders

import (
	"context"

	"github.com/larder/larder/cache"
)

// crowd does for values that come from several places, not all of them
// loaders, what [Loader.siblings] does for those that come from one.
type crowd[V any] struct {
	values []*V
	// followed is, for each relation, how many of the values it has been fetched for.
	followed map[any]int
}

func (c *crowd[V]) add(values ...*V) {
	for _, value := range values {
		if value != nil {
			c.values = append(c.values, value)
		}
	}
}

// fetch adds values that will be loaded one by one. They do not count as read.
func (c *crowd[V]) fetch(ctx context.Context, from *Loader[int64, V], ids []int64) error {
	values, err := from.lookAhead(ctx, ids, cache.Referenced)
	c.add(values...)
	return err
}

// newTo returns the values that have been added since it was last asked on behalf of a relation.
func (c *crowd[V]) newTo(relation any) []*V {
	if c.followed == nil {
		c.followed = map[any]int{}
	}
	values := c.values[c.followed[relation]:]
	c.followed[relation] = len(c.values)
	return values
}
