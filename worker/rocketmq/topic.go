// Package rocketmq carries opaque messages over one RocketMQ topic, at least
// once and in no particular order.
//
// It creates the topic if it is missing, and outlives restarts of the broker
// and of the name servers.
package rocketmq

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/apache/rocketmq-client-go/v2/primitive"
)

// ErrClosed is returned by [Topic.Publish] after [Topic.Close].
var ErrClosed = errors.New("rocketmq: topic is closed")

// A broker allows names of 127 characters, and the retry topic's is 15 longer
// than the topic's own.
var validTopic = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,112}$`)

// Options configure a [Topic].
type Options struct {
	// NameServers are host:port addresses. At least one is required.
	NameServers []string

	// Topic is up to 112 letters, digits, hyphens and underscores. The
	// consumer group is Topic + "-workers".
	Topic string

	// AccessKey and SecretKey sign every request, for brokers that have an ACL. Set both or neither.
	AccessKey, SecretKey string

	// Logger defaults to [slog.Default]. The client library has one logger
	// for the whole process, so its own lines go to that of the newest Topic.
	Logger *slog.Logger
}

// A Topic publishes to and consumes from one topic. It is safe for concurrent
// use.
type Topic struct {
	name        string
	nameServers []string
	credentials primitive.Credentials
	log         *slog.Logger

	mu     sync.Mutex
	sender *sender // nil until the first Publish
	closed bool
}

// New checks the options. It does no I/O, so it succeeds while RocketMQ is down.
func New(opts Options) (*Topic, error) {
	if len(opts.NameServers) == 0 {
		return nil, errors.New("rocketmq: no name servers")
	}
	for _, addr := range opts.NameServers {
		if !isHostPort(addr) {
			return nil, fmt.Errorf("rocketmq: name server %q is not host:port", addr)
		}
	}
	if !validTopic.MatchString(opts.Topic) {
		return nil, fmt.Errorf("rocketmq: topic %q is not 1 to 112 letters, digits, hyphens and underscores", opts.Topic)
	}
	if (opts.AccessKey == "") != (opts.SecretKey == "") {
		return nil, errors.New("rocketmq: AccessKey and SecretKey must be set together")
	}

	log := cmp.Or(opts.Logger, slog.Default())
	sendLibraryLogsTo(log)
	return &Topic{
		name:        opts.Topic,
		nameServers: slices.Clone(opts.NameServers),
		credentials: primitive.Credentials{AccessKey: opts.AccessKey, SecretKey: opts.SecretKey},
		log:         log.With("topic", opts.Topic),
	}, nil
}

// Close releases the connections used for publishing. It does not end
// [Topic.Consume], which lasts as long as its context.
func (t *Topic) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	return t.dropSender()
}

func (t *Topic) group() string { return t.name + "-workers" }

func (t *Topic) producerGroup() string { return t.name + "-publishers" }

// retryTopic is where the broker puts the messages that the group failed on.
func (t *Topic) retryTopic() string { return "%RETRY%" + t.group() }

// resolver gives the name servers to the library, which accepts a host name
// only after "http://". It strips that again and dials plain TCP.
func (t *Topic) resolver() primitive.NsResolver {
	addrs := make([]string, len(t.nameServers))
	for i, addr := range t.nameServers {
		addrs[i] = "http://" + addr
	}
	return primitive.NewPassthroughResolver(addrs)
}

func isHostPort(addr string) bool {
	host, port, err := net.SplitHostPort(addr)
	if err != nil || host == "" {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}
