package graph

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/budget"
	"github.com/larder/larder/internal/buffers"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/gate"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/inflight"
)

const (
	maxSubscriptions, maxCallerSubscriptions = 20_000, 10_000
	// A subscription holds on to its document and variables, and runs at every change.
	maxSubscriptionBytes, maxSubscriptionCost = 8 << 10, 2_000
	// Subscribers who ask the same share a view, which has the document and the latest answer.
	maxViewBytes                        = 256 << 20
	bytesPerField, bytesPerVariableByte = 256, 16
	// How often an idle subscriber's token is checked, and a failed execution tried again.
	pulseInterval = time.Second
	// One WebSocket can hold 100 events, so less is sent without a reservation than for a request.
	maxSmallEventBytes = 4 << 10
)

var (
	errNotSubscription  = fault.New(fault.BadUserInput, "Only subscriptions stream. Send queries and mutations by HTTP.")
	errNoSubject        = fault.New(fault.BadUserInput, "A subscription must select exactly one field.")
	errLongSubscription = fault.New(fault.TooComplex, "A subscription may have at most %d KiB of document and variables, and a cost of %d.",
		maxSubscriptionBytes>>10, maxSubscriptionCost)
	errServerFull = &fault.Error{Code: fault.Unavailable, Message: "The server has as many subscriptions as it can take.", RetryAfter: 5 * time.Second}
	errCallerFull = &fault.Error{Code: fault.RateLimited, Message: "You have too many subscriptions open.", RetryAfter: 5 * time.Second}
)

// Subscription is one subscriber's place in a series of answers. It is not for concurrent use.
type Subscription struct {
	executor *Executor
	token    string
	visit    visit
	view     *view
	changes  *signal
	pulse    *signal
	leaves   []func()
	// reservation covers the latest event that Next returned.
	reservation inflight.Reservation

	// due is the time on the hub's clock that the next answer must not be older than, or 0 if none is due.
	due            uint64
	change, beat   *event // the latest that it has acted on
	sent           Digest
	hasData, ended bool
	// current keeps the view's latest result alive for other subscribers while its body is sent.
	current *result
}

// viewKey is the same for subscribers who ask the same.
type viewKey struct{ text, operationName, variables string }

// view runs one operation for all its subscribers, one execution at a time, so that no answer is older than the one before.
type view struct {
	operation *operation
	mu        sync.Mutex
	// latest is weak so that a large result stays in memory only while subscribers hold reservations for it.
	latest weak.Pointer[result]
	// retained keeps latest alive if it is within the view's share of maxViewBytes.
	retained *result
}

type result struct {
	*Answer
	digest   Digest
	began    uint64
	caughtUp context.Context
	// audience is the only caller that it is right for, or nil if it is right for all.
	audience *caller.Caller
}

// Subscribe is [Executor.Answer] for a transport that carries nothing but subscriptions.
func (e *Executor) Subscribe(ctx context.Context, token string, m Message) (*Answer, error) {
	ctx, v, err := e.admit(ctx, token, m.Address)
	if err != nil {
		return nil, err
	}
	if err := e.running.Enter(ctx); err != nil {
		return nil, err
	}
	defer e.running.Leave()
	m.Streams = true
	o, err := e.prepare(ctx, v, m, new(usage))
	if err != nil {
		return nil, err
	}
	if !o.is(ast.Subscription) {
		return nil, o.refused(errNotSubscription)
	}
	return e.subscribe(token, v, o)
}

func (e *Executor) subscribe(token string, v visit, o *operation) (*Answer, error) {
	subscription, err := e.join(token, v, o)
	return &Answer{Subscription: subscription, series: o.series}, o.refused(err)
}

func (e *Executor) join(token string, v visit, o *operation) (*Subscription, error) {
	variables, _ := json.Marshal(o.Variables) // They came from JSON.
	if len(o.text)+len(variables) > maxSubscriptionBytes || o.price.fields > maxSubscriptionCost {
		return nil, errLongSubscription
	}
	key, err := e.subjectOf(o)
	if err != nil {
		return nil, err
	}
	h, c, s := &e.hub, e.shop.Cache, &Subscription{executor: e, token: token, visit: v, reservation: e.responses.NewReservation()}
	s.reservation.MaxSmallBytes, s.reservation.LowPriority = maxSmallEventBytes, true
	ofCaller, leaveCaller := h.callers.join(v.client().Key(), nil)
	s.leaves = append(s.leaves, leaveCaller, func() { ofCaller.Add(-1); h.open.Add(-1) })
	var leaveView, leaveChanges, leavePulse func()
	s.view, leaveView = h.views.join(viewKey{o.document.text, o.Operation.Name, string(variables)}, func(first *view) func() {
		first.operation, o.adminOnly = o, false // Each subscriber has been let in on its own account.
		size := int64(o.document.bytes() + len(variables)*bytesPerVariableByte + o.price.fields*bytesPerField)
		h.bytes.Add(size)
		return func() { h.bytes.Add(-size) }
	})
	s.leaves = append(s.leaves, leaveView)
	switch own, all := ofCaller.Add(1), h.open.Add(1); {
	case own > maxCallerSubscriptions:
		s.Close()
		return nil, errCallerFull
	case all > maxSubscriptions || h.bytes.Load() > maxViewBytes:
		s.Close()
		return nil, errServerFull
	}

	s.changes, leaveChanges = h.changes.join(key, h.follow(func(ctx context.Context) iter.Seq[context.Context] { return c.Watch(ctx, key) }))
	s.pulse, leavePulse = h.pulse.join(struct{}{}, h.follow(func(ctx context.Context) iter.Seq[context.Context] { return pulses(ctx, c, pulseInterval) }))
	s.leaves = append(s.leaves, leaveChanges, leavePulse)
	s.change, s.beat = s.changes.Load(), s.pulse.Load()
	s.due = h.clock.Add(1)
	return s, nil
}

// subjectOf returns the key whose changes a subscription follows.
func (e *Executor) subjectOf(o *operation) (cache.Key, error) {
	fields := graphql.CollectFields(&o.OperationContext, o.Operation.SelectionSet, []string{"Subscription"})
	if len(fields) != 1 || fields[0].Name != "stockChanged" {
		return "", errNoSubject
	}
	id, _ := graphql.UnmarshalID(fields[0].ArgumentMap(o.Variables)["skuId"]) // What is malformed names nothing.
	return e.shop.Stock.Levels.Key(ids.Sku.Parse(id)), nil
}

// SetConn is [inflight.Reservation.SetConn] for every event.
func (s *Subscription) SetConn(conn inflight.Conn) { s.reservation.SetConn(conn) }

func (s *Subscription) releaseEvent() {
	s.current = nil
	s.reservation.Release()
}

// Close must be called once.
func (s *Subscription) Close() {
	s.releaseEvent()
	for _, leave := range slices.Backward(s.leaves) {
		leave()
	}
}

// Next returns the answer now, and then waits for one that differs. It returns
// io.EOF after a first answer with no data, and UNAUTHENTICATED once the token
// is revoked. It may be called again after ctx has ended a wait. The
// answer's memory stays reserved until the next call or [Subscription.Close].
func (s *Subscription) Next(ctx context.Context) ([]byte, error) {
	s.releaseEvent()
	for !s.ended {
		if s.due != 0 {
			r, err := s.fetch(ctx)
			if err != nil {
				s.releaseEvent()
				return nil, err
			}
			if r != nil && r.digest != s.sent {
				s.ended = s.sent == Digest{} && !r.hasData
				s.sent, s.hasData, s.current = r.digest, r.hasData, r
				return r.Body, nil
			}
			s.releaseEvent()
		}
		if err := s.wait(ctx); err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

// fetch returns the answer that is due, or nil if the token cannot be checked just now or there is no memory for it.
func (s *Subscription) fetch(ctx context.Context) (*result, error) {
	for {
		who := s.visit.who
		r, err := s.result(ctx)
		if errors.Is(err, gate.ErrBusy) {
			return nil, nil // It stays due, and so is tried again at the next pulse.
		} else if err != nil {
			return nil, err
		}
		// The token is checked as of the answer, so nothing that happened after a revocation is sent.
		if checked, err := s.checkToken(r.caughtUp); !checked {
			return nil, err
		}
		if who == s.visit.who {
			s.due = 0
			return r, nil
		}
	}
}

func (s *Subscription) result(ctx context.Context) (r *result, err error) {
	s.view.mu.Lock()
	if r = s.view.latest.Value(); r == nil || r.began < s.due || !s.reservation.TryReserveBody(r.Body) {
		if r, err = s.execute(ctx); err == nil {
			s.view.setLatest(r)
		}
	}
	s.view.mu.Unlock()
	if err == nil && r.audience != nil && *r.audience != s.visit.who {
		return s.execute(ctx)
	}
	return r, err
}

func (v *view) setLatest(r *result) {
	if v.latest, v.retained = weak.Make(r), nil; len(r.Body) <= v.operation.price.fields*bytesPerField {
		v.retained = r
	}
}

func (s *Subscription) execute(ctx context.Context) (_ *result, err error) {
	e := s.executor
	s.releaseEvent()
	r := &result{began: e.hub.clock.Load()}
	if r.caughtUp, err = e.shop.Cache.CatchUp(context.WithoutCancel(ctx)); err != nil { // Others may be waiting for it.
		return nil, err
	}
	buffer := buffers.Get()
	defer buffers.Put(buffer)
	left := new(eventBudget)
	executing := budget.With(r.caughtUp, left, &s.reservation)
	left.SetWaitContext(ctx)
	answer, span := e.execute(executing, s.visit, s.view.operation, buffer)
	if err := left.Err(); err != nil {
		return nil, err
	}
	r.Answer, r.digest, answer.Body = answer, answer.Digest(), bytes.Clone(answer.Body)
	if err := s.reservation.ReserveBody(ctx, answer.Body); err != nil {
		return nil, err
	}
	if span.Varies() || e.shop.Cache.IsOff() { // A cache that is off records nothing.
		r.audience = new(s.visit.who)
	}
	return r, nil
}

// checkToken fails only for a token that is known to be bad.
func (s *Subscription) checkToken(caughtUp context.Context) (checked bool, err error) {
	if s.token == "" {
		return true, nil
	}
	who, err := s.executor.shop.Accounts.Authenticate(caughtUp, s.token)
	if err == nil {
		s.visit.who = who
		return true, nil
	}
	if known, ok := errors.AsType[*fault.Error](err); ok && known.Code == fault.Unauthenticated {
		return false, err
	}
	return false, nil
}

func (s *Subscription) wait(ctx context.Context) error {
	failed := s.due != 0 || !s.hasData
	var beat <-chan struct{}
	if s.token != "" || failed {
		beat = s.beat.over
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.change.over:
		s.change = s.changes.Load()
		s.due = max(s.due, s.change.at)
		return nil
	case <-beat:
		if s.beat = s.pulse.Load(); failed {
			s.due = max(s.due, s.beat.at)
		}
		_, err := s.checkToken(s.beat.caughtUp)
		return err
	}
}
