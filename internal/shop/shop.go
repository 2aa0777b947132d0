// Package shop puts the topics together over one database and one cache.
package shop

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/feeds"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/history"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/internal/reservations"
	"github.com/larder/larder/internal/restore"
	"github.com/larder/larder/internal/shares"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/transfer"
	"github.com/larder/larder/worker"
)

// Options is what a shop runs on.
type Options struct {
	DB    *database.DB
	Cache *cache.Cache
	// Redis and Namespace are the cache's. Locks and hints live beside its keys.
	Redis     redis.UniversalClient
	Namespace string
	// Lineage starts the keys of the [history.History]. The default is Namespace.
	Lineage  string
	Currency money.Currency
	Logger   *slog.Logger
	// ReservationTTL is how long a hold lasts. The default is 15 minutes.
	ReservationTTL time.Duration
}

// Shop is everything that Larder can do, short of speaking GraphQL.
type Shop struct {
	Options
	Accounts     *accounts.Accounts
	Lists        *lists.Lists
	Cookbooks    *cookbooks.Cookbooks
	Feeds        *feeds.Feeds
	Catalog      *catalog.Catalog
	Stock        *stock.Stock
	Carts        *cart.Carts
	Shares       *shares.Shares
	Groups       *groups.Groups
	Reservations *reservations.Reservations

	Outbox  *worker.Outbox
	History *history.History
	Restore *restore.Monitor
}

const writesPerKind = database.WriteConnections * 2 / 5

// New wires a shop.
func New(o Options) *Shop {
	s := &Shop{Options: o, History: history.New(o.Cache, cmp.Or(o.Lineage, o.Namespace))}
	s.Outbox = worker.NewOutbox(o.DB, o.Cache, s.History, o.Logger)
	// Publishers queue for the feed's row, and admins for products and their stock.
	cookbookOutbox, productOutbox := s.Outbox.WithLimit(writesPerKind), s.Outbox.WithLimit(writesPerKind)
	locks := worker.NewLocks(o.Redis, o.Namespace)
	s.Accounts = accounts.New(o.DB, o.Cache, s.Outbox)
	s.Lists = lists.New(o.DB, o.Cache, o.Redis, o.Namespace)
	s.Cookbooks = cookbooks.New(o.DB, o.Cache, cookbookOutbox, s.Lists)
	s.Feeds = feeds.New(o.DB, o.Cache, s.Outbox, s.Lists, s.Cookbooks, locks, o.Logger)
	s.Stock = stock.New(o.DB, o.Cache, productOutbox)
	s.Catalog = catalog.New(o.DB, o.Cache, productOutbox, s.Lists, s.Stock, o.Currency)
	s.Shares = shares.New(o.DB, o.Cache, s.Outbox)
	s.Carts = cart.New(o.DB, o.Cache, s.Outbox, s.Catalog, s.Cookbooks, s.Shares)
	s.Groups = groups.New(o.DB, o.Cache, productOutbox, o.Currency)
	s.Reservations = reservations.New(reservations.Options{
		DB: o.DB, Cache: o.Cache, Outbox: s.Outbox, Catalog: s.Catalog, Stock: s.Stock, Carts: s.Carts, Groups: s.Groups, Shares: s.Shares,
		TTL: cmp.Or(o.ReservationTTL, reservations.DefaultTTL),
	})
	s.Accounts.Erasers = append(s.Accounts.Erasers, s.Carts.Erase, s.Feeds.Erase, s.Cookbooks.EraseAuthor)
	s.Restore = &restore.Monitor{
		DB: o.DB, Cache: o.Cache, Outbox: s.Outbox, History: s.History, Locks: locks, Logger: o.Logger, RevokeTokens: s.Accounts.RevokeTokens,
	}
	return s
}

// Run does what every server must do for itself, with or without a worker. End
// ctx after the last request: it then writes out what is buffered, and returns.
func (s *Shop) Run(ctx context.Context) { s.Feeds.Run(ctx) }

// Worker returns the shop's worker. The broker may be nil.
func (s *Shop) Worker(broker worker.Broker) *worker.Worker {
	return &worker.Worker{
		Outbox: s.Outbox,
		Locks:  worker.NewLocks(s.Redis, s.Namespace),
		Broker: broker,
		Handlers: []worker.Handler{
			s.Lists.Rebuild, s.Accounts.Authors.Refill, s.Cookbooks.Cards.Refill, s.Cookbooks.Whole.Refill,
			s.Catalog.Skus.Refill, s.Stock.Levels.Refill, s.Carts.Contents.Refill,
		},
		Jobs: []worker.Job{s.Accounts.Pruning(), receipt.Pruning(s.DB), s.Feeds.Publishing(), s.Feeds.Pruning(), s.Reservations.Lapsing()},
	}
}

// Format returns how to import and export "authors", "skus" or "cookbooks".
func (s *Shop) Format(kind string) transfer.Format {
	return map[string]transfer.Format{"authors": s.Accounts.Format(), "skus": s.Catalog.Format(), "cookbooks": s.Cookbooks.Format()}[kind]
}

// Import imports one file.
func (s *Shop) Import(ctx context.Context, kind string, source transfer.Source) (transfer.Counts, error) {
	return s.Format(kind).Import(ctx, s.DB, s.Outbox, source)
}
