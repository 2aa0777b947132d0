package app

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Settings are the flags that every command takes. docs/operations.md describes each.
type Settings struct {
	Listen        string     `env:"LARDER_LISTEN" default:"127.0.0.1:8080" help:"Public address."`
	OpsListen     string     `env:"LARDER_OPS_LISTEN" placeholder:"127.0.0.1:9090" help:"Operators' address, for profiles and health checks."`
	DataDir       string     `env:"LARDER_DATA_DIR" default:"./larder-data" help:"Folder of the embedded database."`
	MySQLDSN      string     `env:"LARDER_MYSQL_DSN" name:"mysql-dsn" placeholder:"DSN" help:"user:password@tcp(host:3306)/database. Default: embedded SQLite."`
	RedisURL      string     `env:"LARDER_REDIS_URL" placeholder:"URL" help:"redis://, rediss://, redis+cluster:// or redis+sentinel://. Default: embedded."`
	RocketMQ      []string   `env:"LARDER_ROCKETMQ" name:"rocketmq" placeholder:"HOST:PORT" help:"Name servers. Default: the worker reads the outbox directly."`
	RocketMQTopic string     `env:"LARDER_ROCKETMQ_TOPIC" name:"rocketmq-topic" default:"larder-changes" help:"Topic; shops that share a broker each need their own."`
	Currency      string     `env:"LARDER_CURRENCY" placeholder:"CNY" help:"ISO 4217 code. It is stored with the data and cannot be changed."`
	Memory        byteSize   `env:"LARDER_MEMORY" default:"512MiB" help:"Budget of all caches in the process, and of responses in flight."`
	Cache         bool       `env:"LARDER_CACHE" default:"true" help:"--cache=false reads everything from the database, as a baseline to measure against."`
	AutoMigrate   bool       `env:"LARDER_MIGRATE" name:"migrate" default:"true" help:"Apply pending migrations at start; --migrate=false refuses to start instead."`
	WithWorker    bool       `env:"LARDER_WORKER" name:"worker" default:"true" help:"Run a worker beside the API; --worker=false does not."`
	LogLevel      slog.Level `env:"LARDER_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`

	RocketMQAccessKey string `env:"LARDER_ROCKETMQ_ACCESS_KEY" name:"rocketmq-access-key" placeholder:"KEY" help:"User name in RocketMQ's ACL."`
	RocketMQSecretKey string `env:"LARDER_ROCKETMQ_SECRET_KEY" name:"rocketmq-secret-key" placeholder:"KEY" help:"That user's password."`

	ReservationTTL   time.Duration `env:"LARDER_RESERVATION_TTL" name:"reservation-ttl" default:"15m" help:"How long a hold on stock lasts; at least 2s."`
	RateLimit        rateLimit     `env:"LARDER_RATE_LIMIT" default:"2000" help:"Requests a second for each account or guest's address, or off."`
	TrustedProxies   []network     `env:"LARDER_TRUSTED_PROXIES" placeholder:"CIDR" help:"Networks whose X-Forwarded-For is trusted. Default: loopback, which a list replaces."`
	CORSOrigins      []origin      `env:"LARDER_CORS_ORIGINS" name:"cors-origins" placeholder:"ORIGIN" help:"Browser origins that may call the API, or *."`
	PersistedQueries []string      `env:"LARDER_PERSISTED_QUERIES" placeholder:"FILE" help:"Manifests from Apollo, Relay or graphql-codegen; read again when they change."`
	PersistedOnly    bool          `env:"LARDER_PERSISTED_ONLY" help:"Refuse documents that are in no manifest, unless an admin sends them."`
}

// Validate checks what a flag's type does not.
func (s *Settings) Validate() error {
	if s.ReservationTTL < minReservationTTL {
		return fmt.Errorf("LARDER_RESERVATION_TTL is %s, and must be at least %s", s.ReservationTTL, minReservationTTL)
	}
	if (s.RocketMQAccessKey == "") != (s.RocketMQSecretKey == "") {
		return errors.New("LARDER_ROCKETMQ_ACCESS_KEY and LARDER_ROCKETMQ_SECRET_KEY must be set together")
	}
	return nil
}

const (
	defaultOpsListen  = "127.0.0.1:9090"
	defaultCurrency   = "CNY"
	minMemory         = 1 << 20
	minReservationTTL = 2 * time.Second
)

// byteSize is a setting such as "512MiB".
type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < minMemory || size > math.MaxInt64/4 {
		return fmt.Errorf("%q is not a size of at least 1MiB, such as 512MiB or 2GiB", text)
	}
	*b = byteSize(size)
	return nil
}

// rateLimit is a number of requests a second. Zero stands for "off".
type rateLimit int

func (r *rateLimit) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "off") {
		*r = 0
		return nil
	}
	rate, err := strconv.ParseInt(string(text), 10, 32)
	if err != nil || rate < 1 {
		return fmt.Errorf("%q is neither off nor a whole number of requests a second, such as 100", text)
	}
	*r = rateLimit(rate)
	return nil
}

// network is a setting such as "10.0.0.0/8", or one address.
type network netip.Prefix

func (n *network) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	prefix, err := netip.ParsePrefix(written)
	if address, notOne := netip.ParseAddr(written); notOne == nil {
		prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
	}
	if err != nil {
		return fmt.Errorf("%q is not an address or a network such as 10.0.0.0/8", text)
	}
	*n = network(prefix)
	return nil
}

// origin is a site as a browser names it in the Origin header, or "*".
type origin string

func (o *origin) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(string(text)), "/"))
	if written != "*" {
		site, err := url.Parse(written)
		if err != nil || written != site.Scheme+"://"+site.Host || site.Host == "" || strings.Contains(written, "*") {
			return fmt.Errorf("%q is neither * nor an origin such as https://shop.example", text)
		}
		if port := site.Port(); (site.Scheme == "https" && port == "443") || (site.Scheme == "http" && port == "80") {
			written = strings.TrimSuffix(written, ":"+port) // Browsers leave it out.
		}
	}
	*o = origin(written)
	return nil
}

// newLogger writes text for a person at a terminal, and JSON for a collector.
func (s *Settings) newLogger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	if isTerminal(w) {
		return slog.New(slog.NewTextHandler(w, options))
	}
	return slog.New(slog.NewJSONHandler(w, options))
}
