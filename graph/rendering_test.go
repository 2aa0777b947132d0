package graph_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph"
	"github.com/larder/larder/graph/exec"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/resolvers"
)

// stockBy is the schema with Sku.stock resolved by a function that knows nothing of any cache of renderings.
type stockBy struct {
	exec.ResolverRoot
	available func(context.Context) (int, error)
	calls     int
}

type skuResolver struct {
	exec.SkuResolver
	root *stockBy
}

func (r *stockBy) Sku() exec.SkuResolver { return skuResolver{r.ResolverRoot.Sku(), r} }

func (r skuResolver) Stock(ctx context.Context, _ *catalog.Sku) (*stock.Level, error) {
	r.root.calls++
	available, err := r.root.available(ctx)
	return &stock.Level{Available: available}, err
}

func serveWithStock(t *testing.T, available func(context.Context) (int, error)) (server, *stockBy) {
	s := testkit.Embedded(t).Shop(t)
	root := &stockBy{ResolverRoot: resolvers.New(s), available: available}
	served := server{s, graph.NewExecutor(s, root)}
	served.stock(t, 2, 1, 2)
	return served, root
}

// The resolver is two fragments deep: a product's, inside a cookbook's.
const nestedStock = `{ cookbook(id: "cookbook_2") { skus { stock { available } } } }`

func available(units int) string {
	return fmt.Sprintf(`{"data":{"cookbook":{"skus":[{"stock":{"available":%d}}]}}}`, units)
}

func TestAFragmentLastsUntilSomethingThatItReadChanges(t *testing.T) {
	s, root := serveWithStock(t, func(ctx context.Context) (int, error) {
		author, err := loaders.From(ctx).Authors.Load(ctx, 3, cache.Asked)
		if author == nil {
			return 0, err
		}
		return len(author.Name), nil
	})
	for range 3 {
		require.Equal(t, available(0), s.ask(t, "", nestedStock, nil))
	}
	require.Contains(t, s.ask(t, "", `{ feed { nodes { ...Other } } } fragment Other on Cookbook { skus { stock { available } } }`, nil), `"available":0`)
	require.Equal(t, 1, root.calls, "other requests and other documents share the fragment")

	token := s.token(t, "third")
	require.Equal(t, available(len("third")), s.ask(t, "", nestedStock, nil), "an absence is a source too")
	s.ask(t, token, `mutation { updateProfile(input: {name: "xy"}) { __typename } }`, nil)
	require.Equal(t, available(len("xy")), s.ask(t, "", nestedStock, nil))
}

func TestAValueThatTheOperationAlreadyHoldsIsStillRecorded(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t))
	s.stock(t, 2, 1, 2)
	s.ask(t, "", `{ stock(skuId: "sku_1") { available } `+nestedStock[1:], nil)
	s.ask(t, s.token(t, "admin"), `mutation { adjustStock(input: {skuId: "sku_1", delta: 1, idempotencyKey: "k"}) { __typename } }`, nil)
	require.Equal(t, available(11), s.ask(t, "", nestedStock, nil))
}

func TestAWriteDuringRenderingOutdatesTheResult(t *testing.T) {
	var during func()
	s, _ := serveWithStock(t, func(ctx context.Context) (int, error) {
		level, err := loaders.From(ctx).Stock.Load(ctx, 1, cache.Asked)
		during()
		return level.Available, err
	})
	admin := s.token(t, "admin")
	for round := range 3 { // An answer is kept the second time that it is made.
		during = func() {
			s.ask(t, admin, fmt.Sprintf(`mutation { adjustStock(input: {skuId: "sku_1", delta: 1, idempotencyKey: "%d"}) { __typename } }`, round), nil)
		}
		require.Equal(t, available(10+round), s.ask(t, "", nestedStock, nil))
	}
}

func TestWhatDependsOnTheCallerReachesNoOther(t *testing.T) {
	s, root := serveWithStock(t, func(ctx context.Context) (int, error) { return int(caller.From(ctx).AccountID), nil })
	tokens := []string{"", s.token(t, "cook1"), s.token(t, "cook2")}
	for range 5 {
		for id, token := range tokens {
			require.Equal(t, available(id), s.ask(t, token, nestedStock, nil))
		}
	}
	require.Equal(t, 2*len(tokens), root.calls, "each caller's answer is kept for that caller")

	s.ask(t, tokens[1], `mutation { signOut { __typename } }`, nil)
	require.Contains(t, s.ask(t, tokens[1], nestedStock, nil), "UNAUTHENTICATED")
}

func TestWhatTheCacheCannotFollowIsNotKept(t *testing.T) {
	var s server
	for name, resolve := range map[string]func(context.Context) (int, error){
		"the clock": func(ctx context.Context) (int, error) { return int(clock.Now(ctx) % 2), nil },
		"a query":   func(ctx context.Context) (int, error) { return s.DB.Read.Sku.Query().Count(ctx) },
		"a failure": func(context.Context) (int, error) { return 0, errors.New("down") },
		"a panic":   func(context.Context) (int, error) { panic("bug") },
	} {
		t.Run(name, func(t *testing.T) {
			var root *stockBy
			s, root = serveWithStock(t, resolve)
			for range 4 {
				s.ask(t, "", nestedStock, nil)
			}
			require.Equal(t, 4, root.calls)
		})
	}
}

func TestAMutationRunsEveryTime(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t))
	s.stock(t, 1, 1, 0)
	token := s.token(t, "cook1")
	const twice = `mutation { a: addToCart(input: {lines: {skuId: "sku_1"}}) { ...Total } b: addToCart(input: {lines: {skuId: "sku_1"}}) { ...Total } }
		fragment Total on CartPayload { cart { totalQuantity } }`
	for i := range 4 {
		want := fmt.Sprintf(`{"data":{"a":{"cart":{"totalQuantity":%d}},"b":{"cart":{"totalQuantity":%d}}}}`, 2*i+1, 2*i+2)
		require.Equal(t, want, s.ask(t, token, twice, nil))
	}
}

func TestEndlessShapesStayWithinTheBudget(t *testing.T) {
	const budget = 4 << 20
	s := serve(testkit.Embedded(t).Shop(t, func(o *cache.Options) { o.MemoryBytes = budget }))
	s.stock(t, 10, 6, 100)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second empties the pools.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	s.ask(t, "", `{ feed(first: 100) { nodes { author { id } skus { id } } } }`, nil)
	before, rendered := heap(), 0
	for i := range 500 {
		alias := fmt.Sprint(strings.Repeat("a", 120), i)
		query := fmt.Sprintf(`{ feed(first: 100) { nodes { %s: summary author { %[1]s: name } skus { %[1]s: title } } } }`, alias)
		rendered += len(s.ask(t, "", query, nil))
		s.ask(t, "", query, nil)
	}
	require.Greater(t, rendered, 5*budget)
	require.Less(t, heap()-before, int64(budget*3/2))
	runtime.KeepAlive(s)
}
