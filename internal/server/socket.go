package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/buffers"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/gate"
	"github.com/larder/larder/internal/inflight"
)

const (
	socketProtocol         = "graphql-transport-ws"
	maxSockets             = 20_000
	maxSocketSubscriptions = 100
	maxFrameBytes          = 32 << 10
	maxFrameID             = 128
	initTimeout            = 10 * time.Second
)

// The protocol's reasons for closing.
var (
	closeBadFrame    = websocket.CloseError{Code: 4400, Reason: "Invalid message"}
	closeNotAdmitted = websocket.CloseError{Code: 4401, Reason: "Unauthorized"}
	closeBadToken    = websocket.CloseError{Code: 4403, Reason: "Forbidden"}
	closeBadProtocol = websocket.CloseError{Code: 4406, Reason: "Subprotocol not acceptable"}
	closeInitTimeout = websocket.CloseError{Code: 4408, Reason: "Connection initialisation timeout"}
	closeIDTaken     = websocket.CloseError{Code: 4409, Reason: "Subscriber already exists"}
	closeSecondInit  = websocket.CloseError{Code: 4429, Reason: "Too many initialisation requests"}
	closeTryLater    = websocket.CloseError{Code: websocket.StatusTryAgainLater, Reason: "Try again later"}
	closeServerStops = websocket.CloseError{Code: websocket.StatusGoingAway, Reason: "The server is stopping"}
	errBreach        = fault.New(fault.BadUserInput, "The client broke the protocol.")
	errSocketIsFull  = fault.New(fault.RateLimited, "A connection may have at most %d subscriptions.", maxSocketSubscriptions)
)

// frame is a message of the protocol.
type frame struct {
	Type    string          `json:"type"`
	ID      string          `json:"id,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
}

// socket is one connection that speaks graphql-transport-ws.
type socket struct {
	executor *graph.Executor
	conn     *websocket.Conn
	tcpConn  inflight.Conn
	address  netip.Addr
	token    string
	// traceparent is that of the request which opened the connection.
	traceparent string

	mu      sync.Mutex
	open    map[string]*context.CancelFunc
	running sync.WaitGroup
	// eventMu leaves a slow client one copy of an event, and not one for each subscription.
	eventMu sync.Mutex
}

func (g *graphQL) serveSocket(w http.ResponseWriter, r *http.Request) {
	defer g.sockets.Add(-1)
	if g.sockets.Add(1) > maxSockets {
		_, call := g.begin(r)
		g.refuse(w, r, call, gate.ErrBusy)
		return
	}
	ctx, done := beginStream(r)
	defer done()
	s := &socket{executor: g.Executor, address: g.Proxies.clientOf(r), traceparent: headerOf(r, "Traceparent"), open: map[string]*context.CancelFunc{}}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols:       []string{socketProtocol},
		InsecureSkipVerify: g.Origins.allow(headerOf(r, "Origin")), // Otherwise only the server's own pages may connect.
	})
	if err != nil {
		s.countRefusal(ctx, errBreach) // Accept has answered.
		return
	}
	conn.SetReadLimit(maxFrameBytes)
	s.conn, s.tcpConn = conn, connOf(r)
	defer context.AfterFunc(ctx, func() { s.close(closeServerStops) })()

	subscriptions, cancel := context.WithCancel(ctx)
	err = s.serve(subscriptions, headerOf(r, "Authorization"))
	cancel()
	if reason, ours := errors.AsType[websocket.CloseError](err); ours {
		if reason != closeBadToken && reason != closeTryLater { // These have been counted by their causes.
			s.countRefusal(ctx, errBreach)
		}
		s.close(reason)
	}
	_ = conn.CloseNow() // It is usually closed by now.
	s.running.Wait()
}

// countRefusal counts a refusal that came before any operation, and returns it.
func (s *socket) countRefusal(ctx context.Context, err error) *graph.Answer {
	ctx, call := s.executor.Begin(ctx, s.traceparent)
	answer := s.executor.Refuse(ctx, err)
	call.End(answer)
	return answer
}

func (s *socket) close(reason websocket.CloseError) {
	_ = s.conn.Close(reason.Code, reason.Reason) // The client may have left first.
}

// serve reads frames until the connection must close.
func (s *socket) serve(ctx context.Context, authorization string) error {
	if s.conn.Subprotocol() != socketProtocol {
		return closeBadProtocol
	}
	impatience := time.AfterFunc(initTimeout, func() { s.close(closeInitTimeout) })
	defer impatience.Stop()
	for admitted := false; ; {
		f, err := s.read()
		if err != nil {
			return err
		}
		switch f.Type {
		case "connection_init":
			if admitted {
				return closeSecondInit
			}
			impatience.Stop()
			admitted, err = true, s.admit(ctx, f.Payload, authorization)
		case "subscribe":
			if !admitted {
				return closeNotAdmitted
			}
			err = s.subscribe(ctx, f)
		case "complete":
			s.forget(f.ID, nil)
		case "ping":
			s.send(frame{Type: "pong"})
		case "pong":
		default:
			err = closeBadFrame
		}
		if err != nil {
			return err
		}
	}
}

// read and send take no context, whose end would cut the connection with no closing handshake.
func (s *socket) read() (f frame, err error) {
	_, text, err := s.conn.Read(context.Background())
	if err != nil {
		return f, io.EOF
	}
	if decodeJSON("A message", text, &f) != nil || len(f.ID) > maxFrameID {
		return f, closeBadFrame
	}
	return f, nil
}

func (s *socket) send(f frame) {
	text, _ := json.Marshal(f) // Its payload is JSON that this server wrote.
	if s.conn.Write(context.Background(), websocket.MessageText, text) != nil {
		_ = s.conn.CloseNow() // The reader finds out.
	}
}

func (s *socket) sendEvent(id string, answer []byte) {
	s.eventMu.Lock()
	defer s.eventMu.Unlock()
	quotedID, _ := json.Marshal(id) // Any string can be encoded.
	prefix := slices.Concat([]byte(`{"type":"next","id":`), quotedID, []byte(`,"payload":`))
	var err error
	if len(answer) <= buffers.SmallBytes {
		err = s.conn.Write(context.Background(), websocket.MessageText, slices.Concat(prefix, answer, []byte("}")))
	} else {
		err = s.writeFragments(prefix, answer, []byte("}"))
	}
	if err != nil {
		_ = s.conn.CloseNow() // The reader finds out.
	}
}

// writeFragments sends one message without copying its parts, which no reservation would cover.
func (s *socket) writeFragments(parts ...[]byte) error {
	message, err := s.conn.Writer(context.Background(), websocket.MessageText)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if _, err := message.Write(part); err != nil {
			return err
		}
	}
	return message.Close()
}

// admit takes the token from the payload, or else from the request that opened the connection.
func (s *socket) admit(ctx context.Context, payload []byte, authorization string) (err error) {
	var parameters struct{ Authorization *string }
	if payload != nil && json.Unmarshal(payload, &parameters) != nil {
		return closeBadFrame
	}
	if parameters.Authorization != nil {
		if authorization = *parameters.Authorization; authorization != "" && !strings.Contains(authorization, " ") {
			authorization = "Bearer " + authorization // The payload is no HTTP header, and many clients put a bare token in it.
		}
	}
	if s.token, err = bearerToken(authorization); err == nil {
		err = s.executor.Admit(ctx, s.token, s.address)
	}
	if err == nil {
		s.send(frame{Type: "connection_ack"})
		s.keepAlive(ctx)
		return nil
	}
	if s.countRefusal(ctx, err).Outcome == graph.Unauthenticated {
		return closeBadToken
	}
	return closeTryLater
}

func (s *socket) keepAlive(ctx context.Context) {
	time.AfterFunc(keepAliveInterval, func() {
		if ctx.Err() == nil {
			s.send(frame{Type: "pong"}) // The protocol's heartbeat that needs no reply.
			s.keepAlive(ctx)
		}
	})
}

func (s *socket) subscribe(ctx context.Context, f frame) error {
	s.mu.Lock()
	taken, full := s.open[f.ID] != nil, len(s.open) >= maxSocketSubscriptions
	s.mu.Unlock()
	switch {
	case f.ID == "" || f.Payload == nil:
		return closeBadFrame
	case taken:
		return closeIDTaken
	case full:
		s.send(errorFrame(f.ID, s.countRefusal(ctx, errSocketIsFull)))
		return nil
	}
	answer := s.answer(ctx, f.Payload)
	id, subscription := f.ID, answer.Subscription
	if subscription == nil {
		s.send(errorFrame(id, answer))
		return nil
	}
	subscription.SetConn(s.tcpConn)
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	s.open[id] = &cancel
	s.mu.Unlock()
	s.running.Go(func() {
		defer subscription.Close()
		if last := s.stream(ctx, id, subscription); s.forget(id, &cancel) && last.Type != "" {
			s.send(last)
		}
	})
	return nil
}

// answer returns a subscription or a refusal.
func (s *socket) answer(ctx context.Context, payload []byte) *graph.Answer {
	ctx, call := s.executor.Begin(ctx, s.traceparent)
	answer, err := s.executor.Subscribe(ctx, s.token, graph.Message{Bytes: payload, Address: s.address, Decode: decodeBody})
	if err != nil {
		answer = s.executor.Refuse(ctx, err)
	}
	call.End(answer)
	return answer
}

// stream sends a subscription's answers, and returns the frame that ends it, if one is due.
func (s *socket) stream(ctx context.Context, id string, subscription *graph.Subscription) frame {
	for {
		switch answer, err := subscription.Next(ctx); {
		case ctx.Err() != nil:
			return frame{}
		case errors.Is(err, io.EOF):
			return frame{Type: "complete", ID: id}
		case err != nil:
			return errorFrame(id, s.executor.Refuse(ctx, err))
		default:
			s.sendEvent(id, answer)
		}
	}
}

// forget ends the subscription with an id. A client may use the id again at
// once, so one that is ending itself says which it is.
func (s *socket) forget(id string, which *context.CancelFunc) (wasOpen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cancel := s.open[id]
	if cancel == nil || (which != nil && which != cancel) {
		return false
	}
	(*cancel)()
	delete(s.open, id)
	return true
}

func errorFrame(id string, refusal *graph.Answer) frame {
	var answer struct{ Errors json.RawMessage }
	_ = json.Unmarshal(refusal.Body, &answer) // This server wrote it.
	return frame{"error", id, answer.Errors}
}
