// Package redisconn connects to Redis by its URL, or runs the embedded one.
package redisconn

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/larder/larder/internal/tlsconfig"
)

// The library's own timeouts are 5 s, with retries on top: falling back to
// the database has to be quicker than that.
const (
	timeout  = time.Second
	poolSize = 64
	// RESP3's push messages are not used, and cost a look at the socket before each command.
	protocol = 2
)

var (
	urlSyntax = regexp.MustCompile(`^([a-zA-Z]+)(?:\+([a-zA-Z]+))?(://.*)$`)
	strayAt   = regexp.MustCompile(`://.*[/?#].*@`)
	errNoURL  = errors.New("it is not a URL, or its password is not percent-encoded")
)

// The library logs to a global logger what its callers here already report.
func init() { logging.Disable() }

// Topology is how a Redis is laid out. A URL's scheme names it, since the library would otherwise guess.
type Topology string

// The topologies, as a scheme has them after "redis+".
const (
	Standalone Topology = ""
	Cluster    Topology = "cluster"
	Sentinel   Topology = "sentinel"
)

// Target is what a Redis URL names.
type Target struct {
	Topology Topology
	// Seeds are the addresses in the URL. With Sentinel they are the sentinels'.
	Seeds []string
	// MasterName is what the sentinels call the primary.
	MasterName string

	open           func() redis.UniversalClient
	node, sentinel redis.Options
	// verifiesEachNode is set when the name that a TLS certificate must have depends on the node.
	verifiesEachNode bool
	seedHosts        []string
}

// Open returns a client that reads from primaries. It does not contact Redis.
func Open(address string) (redis.UniversalClient, error) {
	target, err := Parse(address)
	if err != nil {
		return nil, err
	}
	return target.Open(), nil
}

// Open returns a client that reads from primaries. It does not contact Redis.
func (t *Target) Open() redis.UniversalClient { return t.open() }

// Parse reads a URL, and the TLS files that it names. Its errors never quote the password.
func Parse(address string) (*Target, error) {
	var target *Target
	var tlsParameters tlsconfig.Parameters
	err := errNoURL
	if parts := urlSyntax.FindStringSubmatch(address); parts != nil {
		target, tlsParameters, err = parseURL(Topology(parts[2]), parts[1]+parts[3])
	}
	// A password with a stray "/" or "?" spills into the parts that errors quote.
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL || (err != nil && strayAt.MatchString(address)) {
		err = errNoURL
	}
	if err != nil {
		return nil, fmt.Errorf("the Redis URL must look like redis://host:6379, or start with rediss://, redis+cluster:// or redis+sentinel://: %w", err)
	}
	if err := target.configureTLS(target.node.TLSConfig, tlsParameters); err != nil {
		return nil, fmt.Errorf("the Redis URL's TLS parameters are invalid: %w", err)
	}
	return target, nil
}

// parseURL removes the TLS parameters before the library sees the URL.
func parseURL(topology Topology, address string) (*Target, tlsconfig.Parameters, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, tlsconfig.Parameters{}, err
	}
	query := parsed.Query()
	parameters := tlsconfig.Extract(func(name string) string {
		defer query.Del(name)
		return query.Get(name)
	})
	parsed.RawQuery = query.Encode()
	target, err := newTarget(topology, parsed.String(), query)
	return target, parameters, err
}

func newTarget(topology Topology, address string, query url.Values) (*Target, error) {
	t := &Target{Topology: topology}
	switch topology {
	case Standalone:
		o, err := redis.ParseURL(address)
		if err != nil {
			return nil, err
		}
		o.ContextTimeoutEnabled, o.Protocol, o.DialerRetries = true, protocol, 1
		o.DialTimeout, o.PoolSize = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.PoolSize, poolSize)
		o.MaxConcurrentDials = chooseDialLimit(o.MaxConcurrentDials, o.TLSConfig)
		t = Single(o)
	case Cluster:
		o, err := redis.ParseClusterURL(address)
		if err != nil {
			return nil, err
		}
		o.ReadOnly, o.RouteByLatency, o.RouteRandomly = false, false, false
		o.ContextTimeoutEnabled, o.Protocol, o.DialerRetries = true, protocol, 1
		o.DialTimeout, o.PoolSize = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.PoolSize, poolSize)
		o.MaxConcurrentDials = chooseDialLimit(o.MaxConcurrentDials, o.TLSConfig)
		t.Seeds, t.open = o.Addrs, func() redis.UniversalClient {
			options := *o
			options.Dialer = t.newDialer(o.TLSConfig, o.DialTimeout, "")
			return redis.NewClusterClient(&options)
		}
		t.node = redis.Options{Username: o.Username, Password: o.Password, TLSConfig: o.TLSConfig}
	case Sentinel:
		o, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, err
		}
		if o.MasterName == "" {
			return nil, errors.New("it has no master_name")
		}
		o.ReplicaOnly, o.RouteByLatency, o.RouteRandomly = false, false, false
		o.ContextTimeoutEnabled, o.Protocol, o.DialerRetries = true, protocol, 1
		o.DialTimeout, o.PoolSize = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.PoolSize, poolSize)
		o.MaxConcurrentDials = chooseDialLimit(o.MaxConcurrentDials, o.TLSConfig)
		shareCredentials(o, query)
		t.Seeds, t.MasterName, t.open = o.SentinelAddrs, o.MasterName, func() redis.UniversalClient {
			options := *o
			options.Dialer = t.newDialer(o.TLSConfig, o.DialTimeout, "")
			return redis.NewFailoverClient(&options)
		}
		t.node = redis.Options{Username: o.Username, Password: o.Password, DB: o.DB, TLSConfig: o.TLSConfig}
		t.sentinel = redis.Options{Username: o.SentinelUsername, Password: o.SentinelPassword, OnConnect: o.OnConnect, TLSConfig: o.TLSConfig}
	default:
		return nil, fmt.Errorf("%q is no topology", topology)
	}
	return t, nil
}

// Single is the standalone Redis that a client's options name.
func Single(o *redis.Options) *Target {
	return &Target{
		Seeds: []string{o.Addr}, open: func() redis.UniversalClient { return redis.NewClient(o) },
		node: redis.Options{Network: o.Network, Username: o.Username, Password: o.Password, DB: o.DB, TLSConfig: o.TLSConfig},
	}
}

// OpenServer returns a client of just one node or sentinel, which tries each command once.
// announcedHost is the node's cluster-announce-hostname, if it has one.
func (t *Target) OpenServer(address, announcedHost string) *redis.Client {
	o := t.node
	if t.Topology == Sentinel && slices.Contains(t.Seeds, address) {
		o = t.sentinel
	}
	o.Addr, o.ContextTimeoutEnabled, o.Protocol, o.DialerRetries, o.MaxRetries = address, true, protocol, 1, -1
	o.Dialer = t.newDialer(o.TLSConfig, o.DialTimeout, announcedHost)
	return redis.NewClient(&o)
}
