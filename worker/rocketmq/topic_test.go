package rocketmq

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNewChecksOptions(t *testing.T) {
	for _, tc := range []struct {
		name, nameServers, topic, wantErr string
	}{
		{"addresses and host names", "127.0.0.1:9876 [::1]:9876 localhost:9876", "Shop_events-1", ""},
		{"longest topic", "localhost:9876", strings.Repeat("a", 112), ""},
		{"no name servers", "", "events", "no name servers"},
		{"no port", "localhost", "events", "not host:port"},
		{"no host", ":9876", "events", "not host:port"},
		{"port out of range", "localhost:65536", "events", "not host:port"},
		{"URL", "http://localhost:9876", "events", "not host:port"},
		{"no topic", "localhost:9876", "", "not 1 to 112"},
		{"dot in topic", "localhost:9876", "shop.events", "not 1 to 112"},
		{"topic too long", "localhost:9876", strings.Repeat("a", 113), "not 1 to 112"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			topic, err := New(Options{NameServers: strings.Fields(tc.nameServers), Topic: tc.topic})
			if tc.wantErr != "" {
				require.ErrorContains(t, err, tc.wantErr)
				return
			}
			require.NoError(t, err)
			require.NoError(t, topic.Close())
		})
	}
}

// silentTopic has a name server that never answers, and calls asked once a
// request has reached it.
func silentTopic(t *testing.T, asked func()) *Topic {
	t.Helper()
	addr := serve(t, func(socket net.Conn) {
		if _, _, err := readFrame(socket); err == nil {
			asked()
			_, _ = io.Copy(io.Discard, socket)
		}
	})
	return newTopic(t, Options{NameServers: []string{addr}})
}

func TestPublishEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := silentTopic(t, cancel).Publish(ctx, [][]byte{[]byte("a")})
	require.ErrorIs(t, err, context.Canceled)
}

func TestConsumeEndsWithItsContext(t *testing.T) {
	asked := make(chan struct{}, 10)
	topic := silentTopic(t, func() { asked <- struct{}{} })
	stop := consume(t, topic, func(context.Context, [][]byte) error { return nil })
	receive(t, asked)
	stop()
}

func TestPublishWithoutAsking(t *testing.T) {
	topic := silentTopic(t, func() { assert.Fail(t, "the name server was asked") })

	require.NoError(t, topic.Publish(t.Context(), nil))
	require.ErrorContains(t, topic.Publish(t.Context(), [][]byte{[]byte("a"), {}}), "empty")

	require.NoError(t, topic.Close())
	require.ErrorIs(t, topic.Publish(t.Context(), [][]byte{[]byte("a")}), ErrClosed)
}
