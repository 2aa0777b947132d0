package rocketmq

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

const (
	// queuesPerBroker is also the most consumers that one broker keeps busy.
	queuesPerBroker = 8

	setUpTimeout = 5 * time.Second // for each name server tried
)

// Create creates the topic if it is missing. It retries until it succeeds or ctx ends.
func (t *Topic) Create(ctx context.Context) {
	var warnedAt time.Time
	for backoff := minBackoff; ; backoff = min(2*backoff, maxBackoff) {
		_, err := t.setUp(ctx, false)
		if err == nil || ctx.Err() != nil {
			return
		}
		if time.Since(warnedAt) >= outageLogInterval {
			t.log.WarnContext(ctx, "cannot create the RocketMQ topic; retrying", "error", err)
			warnedAt = time.Now()
		}
		if sleep(ctx, backoff) != nil {
			return
		}
	}
}

// setUp creates the topic if it is missing, and its retry topic too if withRetryTopic.
// It returns the sorted addresses of the brokers that hold the topic.
func (t *Topic) setUp(ctx context.Context, withRetryTopic bool) ([]string, error) {
	var errs []error
	// A random order keeps one silent name server from stalling every attempt.
	for _, i := range rand.Perm(len(t.nameServers)) {
		brokers, err := t.setUpThrough(ctx, t.nameServers[i], withRetryTopic)
		if err == nil {
			return brokers, nil
		}
		errs = append(errs, fmt.Errorf("set up through name server %s: %w", t.nameServers[i], err))
	}
	return nil, errors.Join(errs...)
}

func (t *Topic) setUpThrough(ctx context.Context, addr string, withRetryTopic bool) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	nameServer, err := t.dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	defer nameServer.close()

	// Brokers are listed before the topic is looked up. The other way round, a
	// broker that registered in between would have its topic overwritten.
	brokers, err := allBrokers(ctx, nameServer)
	if err != nil {
		return nil, err
	}
	brokers, err = t.ensureTopic(ctx, nameServer, t.name, queuesPerBroker, brokers)
	if err != nil || !withRetryTopic {
		return brokers, err
	}
	// The broker would create the retry topic itself, but only after a consumer
	// had looked for it, and the consumer looks again only 30 s later.
	// That delay is accepted for a user who may not create topics.
	if _, err := t.ensureTopic(ctx, nameServer, t.retryTopic(), 1, brokers); err != nil && !IsAccessDenied(err) {
		return nil, err
	}
	return brokers, nil
}

// ensureTopic returns the brokers that hold a topic. If none does, it creates
// the topic on the candidates; an existing topic keeps its settings.
func (t *Topic) ensureTopic(ctx context.Context, nameServer *conn, topic string, queues int, candidates []string) ([]string, error) {
	holders, err := brokersHolding(ctx, nameServer, topic)
	if err != nil || len(holders) > 0 {
		return holders, err
	}
	for _, broker := range candidates {
		if err := t.createOn(ctx, broker, topic, queues); err != nil {
			return nil, fmt.Errorf("create topic %s on broker %s: %w", topic, broker, err)
		}
	}
	// A broker tells the name servers of a new topic in its own time.
	for {
		holders, err := brokersHolding(ctx, nameServer, topic)
		if err != nil || len(holders) >= len(candidates) {
			return holders, err
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return nil, fmt.Errorf("wait for the route to topic %s: %w", topic, err)
		}
	}
}

func (t *Topic) createOn(ctx context.Context, addr, topic string, queues int) error {
	broker, err := t.dial(ctx, addr)
	if err != nil {
		return err
	}
	defer broker.close()
	return broker.call(ctx, createTopic, map[string]string{
		"topic":           topic,
		"readQueueNums":   strconv.Itoa(queues),
		"writeQueueNums":  strconv.Itoa(queues),
		"perm":            "6", // read and write
		"defaultTopic":    "TBW102",
		"topicFilterType": "SINGLE_TAG",
		"order":           "false",
	}, nil)
}

func allBrokers(ctx context.Context, nameServer *conn) ([]string, error) {
	var clusters struct {
		Sets map[string]replicaSet `json:"brokerAddrTable"`
	}
	if err := nameServer.call(ctx, listClusters, nil, &clusters); err != nil {
		return nil, fmt.Errorf("list brokers: %w", err)
	}
	brokers := masters(slices.Collect(maps.Values(clusters.Sets)))
	if len(brokers) == 0 {
		return nil, errors.New("no broker is registered")
	}
	return brokers, nil
}

func brokersHolding(ctx context.Context, nameServer *conn, topic string) ([]string, error) {
	var route struct {
		Sets []replicaSet `json:"brokerDatas"`
	}
	err := nameServer.call(ctx, lookUpRoute, map[string]string{"topic": topic}, &route)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.code == topicMissing {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look up topic %s: %w", topic, err)
	}
	return masters(route.Sets), nil
}

// A replicaSet is a master broker, whose id is 0, and its replicas.
type replicaSet struct {
	AddrByID map[int]string `json:"brokerAddrs"`
}

func masters(sets []replicaSet) []string {
	var addrs []string
	for _, set := range sets {
		if addr, ok := set.AddrByID[0]; ok {
			addrs = append(addrs, addr)
		}
	}
	slices.Sort(addrs)
	return addrs
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
