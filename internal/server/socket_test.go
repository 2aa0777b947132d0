package server

import (
	"context"
	"log/slog"
	"net"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/resolvers"
)

func TestASocketTakesABareToken(t *testing.T) {
	s := testkit.Embedded(t).Shop(t, testkit.Patient)
	session, err := s.Accounts.Grant(t.Context(), accounts.Grant{Handle: "mei"})
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	handler := newGraphQL(Options{Executor: graph.NewExecutor(s, resolvers.New(s)), Cache: s.Cache})
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- Serve(ctx, listener, handler, new(Probes), slog.New(slog.DiscardHandler)) }()
	defer func() { stop(); assert.NoError(t, <-served) }()

	for authorization, admitted := range map[string]bool{session.Token: true, "Bearer " + session.Token: true, "unknown": false, "Basic " + session.Token: false} {
		conn, _, err := websocket.Dial(ctx, "ws://"+listener.Addr().String(), &websocket.DialOptions{Subprotocols: []string{socketProtocol}}) //nolint:bodyclose // Dial closes it.
		require.NoError(t, err)
		require.NoError(t, conn.Write(ctx, websocket.MessageText, []byte(`{"type":"connection_init","payload":{"Authorization":"`+authorization+`"}}`)))
		if _, reply, err := conn.Read(ctx); admitted {
			assert.Contains(t, string(reply), "connection_ack")
		} else {
			assert.Equal(t, closeBadToken.Code, websocket.CloseStatus(err))
		}
		_ = conn.CloseNow() // The server may have closed it.
	}
}
