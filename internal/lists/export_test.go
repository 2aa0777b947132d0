package lists

import "context"

// QueryRoot loads the root of a list's tree of key ranges, without the cache.
func (l *Lists) QueryRoot(ctx context.Context, name Name) error {
	_, _, err := l.queryRange(ctx, name, rootRange)
	return err
}
