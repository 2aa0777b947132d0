package app

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/doctor"
	"github.com/larder/larder/internal/inspect"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/namespace"
	"github.com/larder/larder/internal/redisconn"
)

// probeTimeout bounds the real operations on a server that has answered.
const probeTimeout = 20 * time.Second

// company is what the database tells of the other processes that use it.
type company struct {
	running   bool
	namespace string
}

func (in *invocation) examineDatabase(ctx context.Context) (s doctor.Section, others company) {
	// A server that does not answer gets less time than the probes' several hundred round trips.
	connectCtx, cancelConnect := context.WithTimeout(ctx, 3*doctorPatience)
	defer cancelConnect()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	s.Title = "MySQL (LARDER_MYSQL_DSN)"
	advice := "Start MySQL, create the database, or correct LARDER_MYSQL_DSN."
	if in.MySQLDSN == "" {
		s.Title, advice = "Embedded database (LARDER_DATA_DIR)", "Set LARDER_DATA_DIR to a folder that Larder may write in."
		switch _, err := os.Stat(filepath.Join(in.DataDir, "larder.db")); { // Opening it would create it.
		case errors.Is(err, fs.ErrNotExist) && in.AutoMigrate:
			s.OK("%s has no database yet; the first start creates one", in.DataDir)
			return s, others
		case errors.Is(err, fs.ErrNotExist):
			s.Fail("%s has no database yet, and LARDER_MIGRATE is false", in.DataDir).Advise("Run `larder migrate`.")
			return s, others
		case err != nil:
			s.Fail("%s", err).Advise("%s", advice)
			return s, others
		}
	}
	db, err := in.openDatabase(connectCtx)
	if err != nil {
		s.Fail("%s", err).Advise("%s", doctor.GetConnectionAdvice(err, "LARDER_MYSQL_DSN", advice))
		return s, others
	}
	defer func() { _ = db.Close() }() // Nothing was committed.

	if in.MySQLDSN == "" {
		s.OK("SQLite in %s opens", in.DataDir)
	} else if setup, err := inspect.ReadMySQL(ctx, db); err != nil {
		s.Warn("the server's variables cannot be read: %s", err)
	} else {
		s.MySQL(setup)
	}
	if !s.HasProblem() { // Otherwise the probes would fail for the reason already given.
		in.probeDatabase(ctx, &s, db)
	}
	if others, err = in.examineTables(ctx, &s, db); err != nil {
		s.Fail("%s", err)
	}
	return s, others
}

// probeDatabase runs the kinds of statement that a server does, and commits none.
func (in *invocation) probeDatabase(ctx context.Context, s *doctor.Section, db *database.DB) {
	pending, pendingErr := inspect.PendingMigrations(ctx, db) // examineTables reports the error.
	if in.MySQLDSN != "" {
		if missing, err := inspect.ProbePrivileges(ctx, db); err != nil {
			s.Fail("a statement failed: %s", err)
		} else {
			s.AddPrivileges(missing, len(pending) > 0 && in.AutoMigrate)
		}
		if err := inspect.ProbeNamedLock(ctx, db); err != nil {
			s.Fail("a named lock failed: %s", err).Advise("Connect to the primary directly, or through a proxy that supports GET_LOCK.")
		}
	}
	if s.HasProblem() || pendingErr != nil || len(pending) > 0 {
		return
	}
	if err := inspect.ProbeWrite(ctx, db); err != nil {
		s.Fail("a write failed: %s", err)
	} else {
		s.OK("a write succeeded, and was rolled back")
	}
}

func (in *invocation) examineTables(ctx context.Context, s *doctor.Section, db *database.DB) (others company, err error) {
	pending, err := inspect.PendingMigrations(ctx, db)
	if err != nil {
		return others, err
	}
	s.Migrations(pending, in.AutoMigrate)
	stored, err := db.Setting(ctx, "currency")
	if err != nil && len(pending) > 0 {
		return others, nil // There are no tables yet.
	} else if err != nil {
		return others, err
	}
	if wanted, err := money.ParseCurrency(in.Currency); err == nil && stored != "" && stored != wanted.Code {
		s.Fail("LARDER_CURRENCY is %s, but the shop's prices are stored in %s", wanted.Code, stored).Advise("Unset it: a shop's currency cannot be changed.")
	} else if stored != "" {
		s.OK("prices are in %s", stored)
	}
	if outbox, err := inspect.ReadOutbox(ctx, db); err == nil {
		s.Outbox(outbox)
	} else if len(pending) == 0 {
		return others, err
	}

	if others.namespace, err = db.Setting(ctx, namespace.Setting); err != nil || others.namespace == "" {
		return others, err
	}
	// A process that starts in this instant tries again, as it would beside another that starts.
	presence := db.Lock(namespace.PresenceLock)
	alone, err := presence.Hold(ctx, 0)
	others.running = err == nil && !alone
	return others, errors.Join(err, presence.Close())
}

func (in *invocation) examineRedis(ctx context.Context) doctor.Section {
	s := doctor.Section{Title: "Redis (LARDER_REDIS_URL)"}
	switch target, err := redisconn.Parse(in.RedisURL); {
	case !in.Cache:
		s.OK("not used, since LARDER_CACHE is false")
	case in.RedisURL == "" && in.MySQLDSN == "":
		s.OK("not set, so Larder runs its embedded Redis")
	case in.RedisURL == "":
		s.Warn("MySQL has no shared Redis, so only one process can run on it at a time").
			Advise("Set LARDER_REDIS_URL, to run a second server, a worker, `larder import` or `larder token` beside it.")
	case err != nil:
		s.Fail("%s", err)
	default:
		nodes := inspect.NewRedis(target, doctorPatience)
		s.Redis(nodes.Inspect(ctx))
		_ = nodes.Close() // Nothing was written.
		if !s.HasProblem() {
			ctx, cancel := context.WithTimeout(ctx, probeTimeout)
			defer cancel()
			s.AddRedisProbe(inspect.ProbeRedis(ctx, target))
		}
	}
	return s
}

// examineSharing looks for the mark that running processes keep in their Redis, as [stake] does.
func (in *invocation) examineSharing(ctx context.Context, s *doctor.Section, others company) {
	client, err := redisconn.Open(in.RedisURL)
	if err != nil {
		return // It is the embedded one, or has been reported.
	}
	defer func() { _ = client.Close() }() // Nothing was written.
	if !others.running || !in.Cache {
		return
	}
	switch isShared, err := namespace.WaitForHeartbeat(ctx, client, others.namespace); {
	case err != nil: // The nodes' findings say why.
	case isShared:
		s.OK("the processes that are running on this database use this Redis")
	default:
		s.Fail("the processes that are running on this database use another Redis").
			Advise("Give every process the same LARDER_REDIS_URL. One with this URL would be refused.")
	}
}

func (in *invocation) examineBroker(ctx context.Context) doctor.Section {
	s := doctor.Section{Title: "RocketMQ (LARDER_ROCKETMQ)"}
	if len(in.RocketMQ) == 0 || !in.Cache {
		s.OK("not used, so the worker reads the outbox directly")
		return s
	}
	changes, changesErr := in.topic("")
	orders, ordersErr := in.topic(reservationsSuffix)
	if err := cmp.Or(changesErr, ordersErr); err != nil {
		s.Fail("%s", err)
		return s
	}
	status := changes.Status(ctx, doctorPatience)
	if s.Broker(in.RocketMQTopic, status); s.HasProblem() {
		return s
	}
	var brokers []string
	for _, broker := range status.Brokers {
		if broker.Err == nil {
			brokers = append(brokers, broker.Addr)
		}
	}
	ordersName := in.RocketMQTopic + reservationsSuffix
	s.AddReservationsTopic(ordersName, orders.Exists(ctx, doctorPatience))
	s.AddBrokerPermission("publish to "+in.RocketMQTopic, changes.CheckPublishPermission(ctx, brokers, doctorPatience))
	s.AddBrokerPermission("consume from "+in.RocketMQTopic, changes.CheckConsumePermission(ctx, brokers, doctorPatience))
	s.AddBrokerPermission("publish to "+ordersName, orders.CheckPublishPermission(ctx, brokers, doctorPatience))
	return s
}
