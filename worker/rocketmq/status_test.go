//go:build !race

package rocketmq

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestStatusCreatesNothingAndFollowsTheLag(t *testing.T) {
	topic := realTopic(t)
	for range 2 {
		status := topic.Status(t.Context(), patience)
		require.NoError(t, status.Err())
		require.False(t, status.Exists)
		require.Regexp(t, `^\d+\.\d+\.\d+$`, status.Brokers[0].Version)
	}

	require.NoError(t, topic.Publish(t.Context(), numbered("message", 25)))
	lagIs := func(lag int64) func() bool {
		return func() bool {
			status := topic.Status(t.Context(), patience)
			return status.Err() == nil && status.Exists && status.Lag == lag
		}
	}
	require.Eventually(t, lagIs(25), patience, 20*time.Millisecond)

	var in inbox
	stop := consume(t, topic, in.handle)
	in.await(t, numbered("message", 25))
	stop() // This commits.
	require.Eventually(t, lagIs(0), patience, 20*time.Millisecond)
}

func TestStatusGivesUpOnASilentNameServer(t *testing.T) {
	silent := serve(t, func(socket net.Conn) { _, _ = io.Copy(io.Discard, socket) })
	err := newTopic(t, Options{NameServers: []string{silent}}).Status(t.Context(), 50*time.Millisecond).Err()
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorContains(t, err, silent)
}
