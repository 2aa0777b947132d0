// Package graph runs GraphQL operations on gqlgen's executor. It knows nothing of HTTP.
//
// A request is answered by the first of these that can:
//
//	a whole kept answer → kept fragments → loaders → process memory → Redis → the database
package graph

//go:generate go run ./generate

import (
	"bytes"
	"context"
	"hash/maphash"
	"net/netip"
	"runtime"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/budget"
	"github.com/larder/larder/graph/exec"
	"github.com/larder/larder/graph/fragments"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/gate"
	"github.com/larder/larder/internal/inflight"
	"github.com/larder/larder/internal/persisted"
	"github.com/larder/larder/internal/ratelimit"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/tracing"
)

const (
	// Requests that have no kept answer. Most of their time is spent waiting for a store.
	maxRunning, maxQueued = 2048, 8192
	// Operations that cost more than this take turns, one for each core.
	heavyCost, maxHeavyQueued = 50_000, 256
	queueTimeout              = 5 * time.Second
)

// Executor runs operations against a shop. Set its fields before the first request.
type Executor struct {
	// Limits is nil for no rate limits.
	Limits *ratelimit.Limiter
	// Manifests may be nil.
	Manifests *persisted.Manifests
	// PersistedOnly refuses documents that are in no manifest, unless an admin sends them.
	PersistedOnly bool
	// Tracer is nil for no traces.
	Tracer trace.Tracer

	shop           *shop.Shop
	schema         graphql.ExecutableSchema
	documents      documents
	automatic      *persisted.Automatic
	answers        answers
	running, heavy *gate.Gate
	responses      *inflight.Limiter
	hub            hub
	metrics        *metrics
}

// NewExecutor returns the shop's one executor.
func NewExecutor(s *shop.Shop, resolvers exec.ResolverRoot) *Executor {
	schema := exec.NewExecutableSchema(exec.Config{Resolvers: resolvers})
	return &Executor{
		shop:      s,
		schema:    schema,
		documents: documents{schema.Schema(), cache.NewMemo[document](s.Cache, "document"), maphash.MakeSeed()},
		automatic: persisted.NewAutomatic(s.Cache, s.Namespace),
		answers:   answers{cache.NewMemo[keptAnswer](s.Cache, "answer"), maphash.MakeSeed()},
		running:   gate.New(maxRunning, maxQueued, queueTimeout),
		heavy:     gate.New(runtime.GOMAXPROCS(0), maxHeavyQueued, queueTimeout),
		responses: inflight.NewLimiter(s.Cache.Report().MemoryBudget, s.Cache.SetExternalBytes),
		metrics:   newMetrics(schema.Schema()),
	}
}

// Answer answers a message from whoever has the token, or from a guest if it
// is empty. The answer's body may be in the buffer, which must be empty. The
// caller releases [Answer.Reservation]. An error is for [Executor.Refuse].
func (e *Executor) Answer(ctx context.Context, token string, m Message, buffer *bytes.Buffer) (*Answer, error) {
	ctx, v, err := e.admit(ctx, token, m.Address)
	if err != nil {
		return nil, err
	}
	if kept := e.reserveCached(e.answers.find(m, v)); kept != nil {
		e.metrics.answerHits.Add(1)
		return kept, nil
	}
	v.forwardedFor = m.ForwardedFor
	return e.buildAnswer(ctx, token, v, m, buffer)
}

func (e *Executor) buildAnswer(ctx context.Context, token string, v visit, m Message, buffer *bytes.Buffer) (answer *Answer, err error) {
	reservation := new(e.responses.NewReservation())
	defer releaseUnsent(&answer, reservation, buffer)
	if err := reservation.EnterGate(ctx, e.running); err != nil {
		return nil, err
	}
	defer reservation.LeaveGate(e.running)
	o, err := e.prepare(ctx, v, m, new(usage))
	if err != nil {
		return nil, err
	}
	if o.is(ast.Subscription) {
		return e.subscribe(token, v, o)
	}
	if o.mayCommit(v) {
		if err := reservation.Require(v.client().Key()); err != nil {
			return nil, o.refused(err)
		}
	}
	built := e.run(budget.With(ctx, new(requestBudget), reservation), v, m, o, buffer)
	answer, err = reserveBuilt(ctx, reservation, built, buffer)
	return answer, o.refused(err)
}

// visit is a request that has been let in.
type visit struct {
	who     caller.Caller
	address netip.Addr
	edition *persisted.Edition
	// forwardedFor is set only where passwords can be checked.
	forwardedFor netip.Addr
}

func (v visit) client() ratelimit.Client {
	return ratelimit.Client{AccountID: v.who.AccountID, Address: v.address, ForwardedFor: v.forwardedFor}
}

// admit comes before any kept answer: it makes that fresh, notices a revoked token and applies the rate limit.
func (e *Executor) admit(ctx context.Context, token string, address netip.Addr) (_ context.Context, v visit, err error) {
	_, catchingUp := tracing.Start(ctx, "catch up", trace.SpanKindInternal)
	ctx, err = e.shop.Cache.CatchUp(ctx)
	if catchingUp.End(err != nil); err != nil {
		return ctx, v, err
	}
	v = visit{address: address, edition: e.Manifests.Current()}
	if token != "" {
		v.who, err = e.shop.Accounts.Authenticate(ctx, token)
	}
	if limited := e.Limits.Request(v.client()); limited != nil { // A bad token counts against its address.
		err = limited
	}
	return ctx, v, err
}

// Admit counts as a request, and checks a token that later ones will come with.
func (e *Executor) Admit(ctx context.Context, token string, address netip.Addr) error {
	_, _, err := e.admit(ctx, token, address)
	return err
}

// run runs a query or a mutation, and keeps the answer if it can.
func (e *Executor) run(ctx context.Context, v visit, m Message, o *operation, buffer *bytes.Buffer) *Answer {
	if o.is(ast.Mutation) {
		o.ResolverMiddleware = e.afterWrite(v, o)
	} else {
		e.metrics.answerMisses.Add(1)
	}
	answer, span := e.execute(ctx, v, o, buffer)
	answer.series = o.series
	// A client that registers a document has been told that it is missing, so that must happen each time.
	if o.is(ast.Query) && o.toRegister == nil && !answer.HasErrors {
		e.answers.keep(m, v, span, answer)
	}
	return answer
}

// execute needs a context that has caught up and has a budget. The span is what the answer was made from.
func (e *Executor) execute(ctx context.Context, v visit, o *operation, buffer *bytes.Buffer) (*Answer, cache.Span) {
	ctx, recorder := e.shop.Cache.Record(caller.WithAddress(caller.With(ctx, v.who), v.address))
	span := recorder.Begin()
	if o.adminOnly {
		recorder.Vary()
	}
	answer, err := e.resolve(ctx, v, o, buffer)
	if err != nil {
		answer = e.Refuse(ctx, err)
	}
	return answer, span
}

func (e *Executor) resolve(ctx context.Context, v visit, o *operation, buffer *bytes.Buffer) (_ *Answer, err error) {
	defer recoverInto(&err) // gqlgen recovers only inside fields.
	left := budget.From(ctx)
	if o.price.fields > heavyCost {
		if err := left.Reservation().EnterGate(ctx, e.heavy); err != nil {
			return nil, err
		}
		defer left.Reservation().LeaveGate(e.heavy)
	}
	wasStale := func() bool { return false }
	if o.is(ast.Query) {
		ctx, wasStale = cache.AllowStale(ctx)
	} else if o.is(ast.Mutation) {
		cache.RecorderOf(ctx).Spoil()
		if err := e.admitMutation(v, o); err != nil {
			return nil, err
		}
	}
	ctx = graphql.WithResponseContext(graphql.WithOperationContext(ctx, &o.OperationContext), e.present, recovered)
	ctx = fragments.With(loaders.With(ctx, e.shop), o.document.shapes, o.Variables, buffer)
	data := exec.Resolve(ctx, e.schema)
	answer := executed(buffer, left, data, graphql.GetErrors(ctx), wasStale())
	if left.Err() != nil {
		return nil, gate.ErrBusy
	}
	if !left.SpendBytes(len(answer.Body)) {
		answer = executed(buffer, left, graphql.Null, gqlerror.List{e.present(ctx, errOverBudget)}, false)
	}
	return answer, nil
}
