package rocketmq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	watchInterval = time.Second

	// watchTimeout is generous, as replacing consumers only adds to the load
	// on a broker that is slow.
	watchTimeout = 10 * time.Second
)

// A watch asks brokers whether they still count a consumer in its group. It
// keeps its connections open, so no restart can slip between two checks.
type watch struct {
	group   string
	brokers []*conn
}

// newWatch leaves out unreachable brokers, so that one does not stop
// consumption from the others. It fails if that leaves none.
func (t *Topic) newWatch(ctx context.Context, addrs []string) (*watch, error) {
	w := &watch{group: t.group()}
	var errs []error
	for _, addr := range addrs {
		broker, err := t.dial(ctx, addr)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		w.brokers = append(w.brokers, broker)
	}
	if len(w.brokers) == 0 {
		return nil, fmt.Errorf("no broker is reachable: %w", errors.Join(errs...))
	}
	return w, nil
}

func (w *watch) check(ctx context.Context, instance string) error {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	isOurs := func(clientID string) bool { return strings.HasSuffix(clientID, "@"+instance) }

	for _, broker := range w.brokers {
		var members struct {
			ClientIDs []string `json:"consumerIdList"`
		}
		if err := broker.call(ctx, listGroup, map[string]string{"consumerGroup": w.group}, &members); err != nil {
			return fmt.Errorf("ask broker %s for its consumers: %w", broker.addr, err)
		}
		if !slices.ContainsFunc(members.ClientIDs, isOurs) {
			return fmt.Errorf("broker %s does not list this consumer", broker.addr)
		}
	}
	return nil
}

func (w *watch) close() {
	for _, broker := range w.brokers {
		broker.close()
	}
}
