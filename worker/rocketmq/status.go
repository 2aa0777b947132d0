package rocketmq

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Status is what RocketMQ says of itself and of a topic.
type Status struct {
	NameServers []Server
	// Brokers are the masters that hold the topic or, if it is missing, those that would.
	Brokers []Server
	Exists  bool
	// Lag counts the messages that the group has yet to commit, on the brokers
	// that answered. Consumers commit up to 5 s after they have handled one.
	Lag int64
}

// Server is a name server or a broker.
type Server struct {
	Addr string
	// Version is a broker's.
	Version string
	// Err is why it is of no use.
	Err error
}

// Err is nil if there is a broker to publish to.
func (s Status) Err() error {
	servers := s.Brokers
	if len(servers) == 0 {
		servers = s.NameServers
	}
	var errs []error
	for _, server := range servers {
		if server.Err == nil {
			return nil
		}
		errs = append(errs, fmt.Errorf("%s: %w", server.Addr, server.Err))
	}
	return errors.Join(errs...)
}

// Status asks every name server and then every broker, and waits so long for
// each of the two. Unlike the other methods, it never creates the topic.
func (t *Topic) Status(ctx context.Context, patience time.Duration) (status Status) {
	var mu sync.Mutex
	var brokers []string
	status.NameServers = t.askEach(ctx, t.nameServers, patience, func(ctx context.Context, nameServer *conn, _ *Server) error {
		listed, err := brokersHolding(ctx, nameServer, t.name)
		exists := len(listed) > 0
		if err == nil && !exists {
			listed, err = allBrokers(ctx, nameServer)
		}
		mu.Lock()
		defer mu.Unlock()
		if err == nil && !status.Exists {
			brokers, status.Exists = listed, exists
		}
		return err
	})
	status.Brokers = t.askEach(ctx, brokers, patience, func(ctx context.Context, broker *conn, server *Server) (err error) {
		if server.Version, err = versionOf(ctx, broker); err != nil || !status.Exists {
			return err
		}
		lag, err := t.lagOn(ctx, broker)
		mu.Lock()
		defer mu.Unlock()
		status.Lag += lag
		return err
	})
	return status
}

// Exists reports whether any name server has a route to the topic.
func (t *Topic) Exists(ctx context.Context, timeout time.Duration) bool {
	var exists atomic.Bool
	t.askEach(ctx, t.nameServers, timeout, func(ctx context.Context, nameServer *conn, _ *Server) error {
		brokers, err := brokersHolding(ctx, nameServer, t.name)
		exists.CompareAndSwap(false, len(brokers) > 0)
		return err
	})
	return exists.Load()
}

func (t *Topic) askEach(ctx context.Context, addrs []string, patience time.Duration, ask func(context.Context, *conn, *Server) error) []Server {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	servers := make([]Server, len(addrs))
	var asking sync.WaitGroup
	for i, addr := range addrs {
		asking.Go(func() {
			c, err := t.dial(ctx, addr)
			if err == nil {
				defer c.close()
				err = ask(ctx, c, &servers[i])
			}
			servers[i].Addr, servers[i].Err = addr, err
		})
	}
	asking.Wait()
	return servers
}

func versionOf(ctx context.Context, broker *conn) (string, error) {
	var description struct {
		Table struct {
			Version string `json:"brokerVersionDesc"` // such as V5_3_3
		} `json:"table"`
	}
	err := broker.call(ctx, describeBroker, nil, &description)
	return strings.ReplaceAll(strings.TrimPrefix(description.Table.Version, "V"), "_", "."), err
}

func (t *Topic) lagOn(ctx context.Context, broker *conn) (lag int64, err error) {
	var offsets struct {
		ByQueue map[string]struct {
			Stored    int64 `json:"brokerOffset"`
			Committed int64 `json:"consumerOffset"`
		} `json:"offsetTable"`
	}
	err = broker.call(ctx, listOffsets, map[string]string{"consumerGroup": t.group(), "topic": t.name}, &offsets)
	for _, queue := range offsets.ByQueue {
		lag += max(0, queue.Stored-queue.Committed)
	}
	return lag, err
}
