package shop_test

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/testkit"
)

type (
	write func(context.Context, *shop.Shop) error
	read  func(context.Context, *shop.Shop) (any, error)
)

// One server commits and stalls before it invalidates. Once another has
// answered a write that saw that commit, a third must not serve what came before.
func TestWriteInvalidatesForAStalledOne(t *testing.T) {
	const unconditional = 0
	soup, cake, onSale := size(lists.InCategory("soup")), size(lists.InCategory("cake")), size(lists.OnSale.Tagged("tofu"))
	cookbook := []read{card, whole, soup, cake}
	erased := []read{author, card, soup}
	recategorised := importing("cookbooks", `{"id":1,"authorId":1,"category":"cake"}`)

	cases := map[string]struct {
		stalled, next write
		refusal       fault.Reason
		reads         []read
	}{
		"cookbook retry":      {publish, publish, "", []read{secondCard, cake, size(lists.Feed), size(lists.ByAuthor(1))}},
		"cookbook no-op":      {moveTo("cake", unconditional), moveTo("cake", unconditional), "", cookbook},
		"cookbook conflict":   {moveTo("cake", 1), moveTo("bread", 1), fault.Conflict, cookbook},
		"cookbook moved on":   {moveTo("cake", 1), moveTo("bread", 2), "", []read{card, soup}},
		"cookbook then gone":  {moveTo("cake", 1), remove, "", []read{card, soup}},
		"cookbook gone twice": {remove, remove, fault.NotFound, []read{card, whole, soup, size(lists.Feed)}},
		"stock retry":         {adjust("a", -10), adjust("a", -10), "", []read{level}},
		"stock conflict":      {adjust("a", -10), adjust("a", 5), fault.Conflict, []read{level}},
		"stock run out":       {adjust("a", -10), adjust("b", -1), fault.OutOfStock, []read{level}},
		"cart retry":          {add(1), add(1), "", []read{contents}},
		"cart conflict":       {add(1), add(2), fault.Conflict, []read{contents}},
		"cart no-op":          {add(1), selectLine, "", []read{contents}},
		"product no-op":       {withdraw(unconditional), withdraw(unconditional), "", []read{product, onSale}},
		"product conflict":    {withdraw(1), withdraw(1), fault.Conflict, []read{product, onSale}},
		"profile no-op":       {rename, rename, "", []read{author}},
		"account gone twice":  {erase, erase, fault.NotFound, erased},
		"account, cookbook":   {erase, remove, fault.NotFound, []read{card}},
		"cookbook, account":   {moveTo("cake", unconditional), erase, "", []read{soup}},
		"key used already":    {publish, publishOther, fault.Conflict, []read{cake}},
		"import, cookbook":    {recategorised, moveTo("cake", unconditional), "", []read{soup, cake}},
		"cookbook, import":    {moveTo("cake", unconditional), recategorised, "", []read{soup, cake}},
		"product, import":     {withdraw(unconditional), importing("skus", `{"code":"tofu","onSale":false}`), "", []read{onSale}},
		"import again":        {recategorised, recategorised, "", cookbook},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
				ctx := caller.With(t.Context(), caller.Caller{AccountID: 1, IsAdmin: true})
				other, reader := e.Shop(t, testkit.Patient), e.Shop(t, testkit.Patient)
				seed(t, other)
				look := func() (seen []any) {
					for _, read := range c.reads {
						value, err := read(ctx, reader)
						require.NoError(t, err)
						seen = append(seen, value)
					}
					return seen
				}
				before := look()

				resume := stall(ctx, t, e, c.stalled)
				require.Equal(t, before, look(), "the stalled write has invalidated nothing")
				refusals, err := fault.Split(c.next(ctx, other))
				require.NoError(t, err)
				require.Equal(t, c.refusal, append(refusals, fault.Refusal{})[0].Code)

				after := look()
				for i := range after {
					require.NotEqual(t, before[i], after[i], "read %d is stale", i)
				}
				require.NoError(t, resume())
				require.Equal(t, after, look())
			})
		})
	}
}

func seed(t *testing.T, s *shop.Shop) {
	for _, file := range [][2]string{
		{"authors", `{"id":1,"handle":"mei","name":"Mei"}`},
		{"skus", `{"id":1,"code":"tofu","title":"Tofu","price":"3.50","tags":["tofu"],"stock":10}`},
		{"cookbooks", `{"id":1,"authorId":1,"title":"Miso soup","category":"soup"}`},
	} {
		require.NoError(t, importing(file[0], file[1])(t.Context(), s))
	}
	require.NoError(t, s.Cache.Sweep(t.Context()))
}

// stall runs a write on a server of its own, up to its invalidation.
func stall(ctx context.Context, t *testing.T, e testkit.Engines, w write) (resume func() error) {
	hook, done := &stalling{reached: make(chan struct{}), resumed: make(chan struct{})}, make(chan error, 1)
	s := e.Shop(t, testkit.Patient, func(o *cache.Options) { o.Redis.AddHook(hook) })
	require.NoError(t, s.Cache.Sweep(ctx)) // Or its first sweep could come after its commit.
	go func() { done <- w(ctx, s) }()
	select {
	case <-hook.reached:
	case err := <-done:
		require.FailNow(t, "the write invalidated nothing", "error: %v", err)
	}
	resume = sync.OnceValue(func() error { close(hook.resumed); return <-done })
	t.Cleanup(func() { require.NoError(t, resume()) })
	return resume
}

type stalling struct {
	once             sync.Once
	reached, resumed chan struct{}
}

func (*stalling) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*stalling) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (s *stalling) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		if commands[0].Name() == "unlink" {
			s.once.Do(func() { close(s.reached) })
			<-s.resumed
		}
		return next(ctx, commands)
	}
}

func card(ctx context.Context, s *shop.Shop) (any, error)       { return s.Cookbooks.Cards.Get(ctx, 1) }
func secondCard(ctx context.Context, s *shop.Shop) (any, error) { return s.Cookbooks.Cards.Get(ctx, 2) }
func whole(ctx context.Context, s *shop.Shop) (any, error)      { return s.Cookbooks.Whole.Get(ctx, 1) }
func level(ctx context.Context, s *shop.Shop) (any, error)      { return s.Stock.Levels.Get(ctx, 1) }
func contents(ctx context.Context, s *shop.Shop) (any, error)   { return s.Carts.Contents.Get(ctx, 1) }
func product(ctx context.Context, s *shop.Shop) (any, error)    { return s.Catalog.Skus.Get(ctx, 1) }
func author(ctx context.Context, s *shop.Shop) (any, error)     { return s.Accounts.Authors.Get(ctx, 1) }

func size(name lists.Name) read {
	return func(ctx context.Context, s *shop.Shop) (any, error) {
		head, err := s.Lists.Heads.Get(ctx, string(name))
		if head == nil {
			return 0, err
		}
		return head.Size, nil
	}
}

func errorOf[T any](_ T, err error) error { return err }

func ifVersion(version int) *int {
	if version == 0 {
		return nil
	}
	return &version
}

func importing(kind, file string) write {
	return func(ctx context.Context, s *shop.Shop) error {
		return errorOf(s.Import(ctx, kind, func(string) (io.Reader, error) { return strings.NewReader(file), nil }))
	}
}

func publish(ctx context.Context, s *shop.Shop) error {
	return errorOf(s.Cookbooks.Create(ctx, cookbooks.Draft{Title: "Sponge", Category: "cake", IdempotencyKey: new("key")}))
}

func publishOther(ctx context.Context, s *shop.Shop) error {
	return errorOf(s.Cookbooks.Create(ctx, cookbooks.Draft{Title: "Madeira", Category: "cake", IdempotencyKey: new("key")}))
}

func moveTo(category string, version int) write {
	edit := cookbooks.Edit{ID: "cookbook_1", Version: ifVersion(version), Fields: cookbooks.Fields{Category: graphql.OmittableOf(&category)}}
	return func(ctx context.Context, s *shop.Shop) error { return errorOf(s.Cookbooks.Update(ctx, edit)) }
}

func remove(ctx context.Context, s *shop.Shop) error { return s.Cookbooks.Delete(ctx, "cookbook_1") }

func adjust(key string, delta int) write {
	adjustment := stock.Adjustment{SkuID: "sku_1", Delta: delta, IdempotencyKey: key}
	return func(ctx context.Context, s *shop.Shop) error { return errorOf(s.Stock.Adjust(ctx, adjustment)) }
}

func add(quantity int) write {
	addition := cart.Addition{Lines: []cart.NewLine{{SkuID: "sku_1", Quantity: quantity}}, IdempotencyKey: new("key")}
	return func(ctx context.Context, s *shop.Shop) error { return errorOf(s.Carts.Add(ctx, addition)) }
}

func selectLine(ctx context.Context, s *shop.Shop) error {
	return s.Carts.Select(ctx, []string{"sku_1"}, true)
}

func withdraw(version int) write {
	edit := catalog.Edit{Version: ifVersion(version), Fields: catalog.Fields{Code: "tofu", OnSale: graphql.OmittableOf(new(false))}}
	return func(ctx context.Context, s *shop.Shop) error { return errorOf(s.Catalog.Save(ctx, edit)) }
}

func rename(ctx context.Context, s *shop.Shop) error {
	return errorOf(s.Accounts.UpdateProfile(ctx, accounts.Profile{Name: graphql.OmittableOf(new("小梅"))}))
}

func erase(ctx context.Context, s *shop.Shop) error { return s.Accounts.Delete(ctx, "author_1") }
