package reservations_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	. "github.com/larder/larder/internal/reservations"
	"github.com/larder/larder/internal/shop"
)

var (
	modelSeed  = flag.Uint64("model.seed", 1, "seed of the model test's steps")
	modelSteps = flag.Int("model.steps", 400, "steps of the model test on each set of engines")
)

const (
	modelUnits, modelSeats = 24, 2
	modelGroupTime         = 25 * time.Minute
	modelPurchaseLimit     = 12
)

// model is the rules, with nothing stored that can be worked out. Ids count from 1.
type model struct {
	holds  []*modelHold
	groups []*modelGroup
}

type modelHold struct {
	id, buyer, sku int64
	units          int
	status         Status
	extended       bool
	expires        clock.Instant
	group          *modelGroup
	retry          func(*shop.Shop) (*Reservation, error)
}

type modelGroup struct {
	id      int64
	status  groups.Status
	expires clock.Instant
}

func (m *model) where(keep func(*modelHold) bool) []*modelHold {
	return slices.DeleteFunc(slices.Clone(m.holds), func(h *modelHold) bool { return !keep(h) })
}

func (m *model) seated(g *modelGroup) []*modelHold {
	return m.where(func(h *modelHold) bool { return h.group == g && (h.status == Held || h.status == Confirmed) })
}

func (m *model) units(sku int64, status Status) (units int) {
	for _, h := range m.where(func(h *modelHold) bool { return h.sku == sku && h.status == status }) {
		units += h.units
	}
	return units
}

func (m *model) countPurchasedUnits(buyer, sku int64) (units int) {
	for _, h := range m.holds {
		if h.buyer == buyer && h.sku == sku && (h.status == Held || h.status == Confirmed) {
			units += h.units
		}
	}
	return units
}

func (m *model) available(sku int64) int {
	return modelUnits - m.units(sku, Held) - m.units(sku, Confirmed)
}

// pass lets each minute go by in turn.
func (m *model) pass(from, to clock.Instant) {
	for now := from; now <= to; now = now.Add(time.Minute) {
		for _, g := range m.groups {
			if g.status == groups.Open && g.expires <= now {
				g.status = groups.Failed
				for _, h := range m.seated(g) {
					h.status = Released
				}
			}
		}
		for _, h := range m.where(func(h *modelHold) bool { return h.status == Held && h.expires <= now }) {
			h.status = Expired
		}
	}
}

func (m *model) confirm(h *modelHold) string {
	if h.status != Held && h.status != Confirmed {
		return "CLOSED"
	}
	h.status = Confirmed
	if paid := m.where(func(o *modelHold) bool { return o.group == h.group && o.status == Confirmed }); h.group != nil && len(paid) == modelSeats {
		h.group.status = groups.Formed
	}
	return ""
}

func (m *model) release(h *modelHold, by caller.Caller) string {
	switch {
	case !by.IsAdmin && by.AccountID != h.buyer:
		return "FORBIDDEN"
	case h.status == Released || h.status == Expired:
	case !by.IsAdmin && (h.extended || h.status == Confirmed):
		return "FORBIDDEN"
	default:
		h.status = Released
	}
	return ""
}

func (m *model) admit(h *modelHold) string {
	switch g := h.group; {
	case g != nil && g.status != groups.Open:
		return "CLOSED"
	case g != nil && (len(m.seated(g)) == modelSeats || slices.ContainsFunc(m.seated(g), func(o *modelHold) bool { return o.buyer == h.buyer })):
		return "LIMIT_REACHED"
	case m.available(h.sku) < h.units:
		return "OUT_OF_STOCK"
	case m.countPurchasedUnits(h.buyer, h.sku)+h.units > modelPurchaseLimit:
		return "LIMIT_REACHED"
	case g != nil && g.id == 0:
		m.groups = append(m.groups, g)
		g.id = int64(len(m.groups))
	}
	m.holds = append(m.holds, h)
	h.id = int64(len(m.holds))
	return ""
}

// trial drives two servers and the model alike.
type trial struct {
	*world
	*rand.Rand
	model
	buyers   []context.Context
	skus     []int64
	offerID  string
	outcomes map[string]int
	// What a poller of changedReservations knows.
	cursor *string
	polled map[int64]Status
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func recent[T any](r *rand.Rand, from []T, n int) T { return pick(r, from[max(0, len(from)-n):]...) }

func (r *trial) server() *shop.Shop { return pick(r.Rand, r.a, r.b) }

func (r *trial) expect(action, want string, err error) {
	require.Equal(r.t, want, verdict(err), action)
	r.outcomes[action+" "+want]++
}

func (r *trial) reserve(joining bool) {
	buyer := pick(r.Rand, r.buyers...)
	h := &modelHold{buyer: caller.From(buyer).AccountID, sku: r.skus[0], units: 1, status: Held, expires: r.now().Add(ttl)}
	action := "join"
	if joining {
		in := Joining{GroupBuyID: r.offerID, IdempotencyKey: fmt.Sprint(r.Uint64())}
		if h.group = (&modelGroup{status: groups.Open, expires: r.now().Add(modelGroupTime)}); len(r.groups) > 0 && r.IntN(4) > 0 {
			h.group = recent(r.Rand, r.groups, 2)
			in.GroupID = new(ids.Group.Format(h.group.id))
		}
		h.retry = func(s *shop.Shop) (*Reservation, error) { return s.Reservations.Join(buyer, in) }
	} else {
		action, h.sku, h.units = "reserve", pick(r.Rand, r.skus[0], r.skus[1], r.skus[1]), 1
		if h.sku == r.skus[1] {
			h.units += r.IntN(9)
		}
		in := purchase(h.sku, h.units)
		h.retry = func(s *shop.Shop) (*Reservation, error) { return s.Reservations.Reserve(buyer, in) }
	}
	_, err := h.retry(r.server())
	r.expect(action, r.admit(h), err)
}

// elapse moves the clock. Before the worker has noticed, and while it does, a payment comes in.
func (r *trial) elapse(h *modelHold) {
	from := r.now()
	r.wait(time.Duration(1+r.IntN(10)) * time.Minute)
	r.pass(from, r.now())
	var lapseErr error
	var worker sync.WaitGroup
	worker.Go(func() { lapseErr = r.a.Reservations.Lapsing().Run(r.admin) })
	_, err := r.b.Reservations.Confirm(r.admin, ids.Reservation.Format(h.id))
	worker.Wait()
	require.NoError(r.t, lapseErr)
	r.expect("confirm while lapsing", r.confirm(h), err)
}

func (r *trial) step() {
	roll := r.IntN(20)
	if roll < 8 || len(r.holds) == 0 {
		r.reserve(roll < 5)
		return
	}
	h, s := recent(r.Rand, r.holds, 8), r.server()
	switch id := ids.Reservation.Format(h.id); {
	case roll < 12:
		_, err := s.Reservations.Confirm(r.admin, id)
		r.expect("confirm", r.confirm(h), err)
	case roll < 14:
		by := pick(r.Rand, r.buyers...)
		_, err := s.Reservations.Release(by, id)
		r.expect("release", r.release(h, caller.From(by)), err)
	case roll < 16:
		if paid := r.where(func(h *modelHold) bool { return h.status == Confirmed }); len(paid) > 0 {
			h = paid[0]
		}
		_, err := s.Reservations.Release(r.admin, ids.Reservation.Format(h.id))
		r.expect("refund", r.release(h, caller.From(r.admin)), err)
	case roll < 17:
		until, want := r.now().Add(time.Duration(1+r.IntN(30))*time.Minute), "CLOSED"
		if h.status == Held {
			h.extended, h.expires, want = true, max(h.expires, until), ""
		}
		_, err := s.Reservations.Extend(r.admin, id, until)
		r.expect("extend", want, err)
	case roll < 18:
		again, err := h.retry(s)
		r.expect("retry", "", err)
		require.Equal(r.t, fmt.Sprint(h.id, h.status), fmt.Sprint(again.ID, again.Status))
	default:
		r.elapse(h)
	}
}

// compare reads through the cache, so a key that a write failed to name shows as a difference.
func (r *trial) compare() {
	t, s := r.t, r.server()
	for _, sku := range r.skus {
		require.Equal(t, fmt.Sprint(r.available(sku), r.units(sku, Held), r.units(sku, Confirmed)), r.counts(sku))
	}
	page, err := s.Reservations.Changed(r.admin, 100, r.cursor)
	require.NoError(t, err)
	for _, changed := range page.Items {
		r.polled[changed.ID] = changed.Status
	}
	r.cursor = page.End

	ctx, err := s.Cache.CatchUp(r.admin)
	require.NoError(t, err)
	for _, h := range r.holds {
		got, err := s.Reservations.ByID.Get(ctx, h.id)
		require.NoError(t, err)
		require.Equal(t, []any{h.status, h.status, h.expires}, []any{got.Status, r.polled[h.id], got.ExpiresAt}, "reservation %d", h.id)
	}
	joinable := make([][]int64, modelSeats) // by the seats that are taken
	for _, g := range r.groups {
		got, err := s.Groups.ByID.Get(ctx, g.id)
		require.NoError(t, err)
		members := []int64{}
		for _, h := range r.seated(g) {
			members = append(members, h.buyer)
		}
		require.Equal(t, []any{g.status, members}, []any{got.Status, got.MemberIDs()}, "group %d", g.id)
		if g.status == groups.Open && len(members) < modelSeats {
			joinable[len(members)] = append(joinable[len(members)], g.id)
		}
	}
	slices.Reverse(joinable)
	got, err := s.Groups.Joinable.Get(ctx, ids.GroupBuy.Parse(r.offerID))
	require.NoError(t, err)
	require.Equal(t, fmt.Sprint(slices.Concat(joinable...)), fmt.Sprint(*got))
}

func TestReservationsAndGroupsFollowTheModel(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		r := &trial{world: w, Rand: rand.New(rand.NewPCG(*modelSeed, 0)), outcomes: map[string]int{}, polled: map[int64]Status{}}
		r.buyers = []context.Context{w.signIn("ann"), w.signIn("bo"), w.signIn("cy")}
		r.skus = []int64{w.product("TEA", modelUnits), w.product("RICE", modelUnits)}
		w.setPurchaseLimit("TEA", modelPurchaseLimit)
		w.setPurchaseLimit("RICE", modelPurchaseLimit)
		r.offerID = w.offer(r.skus[0], modelSeats, modelGroupTime)
		for range *modelSteps {
			r.step()
			r.compare()
		}
		for _, g := range r.groups {
			r.outcomes[string(g.status)]++
		}
		for _, h := range r.holds {
			r.outcomes[string(h.status)]++
		}
		t.Log(r.outcomes)
		for _, outcome := range []string{
			"FORMED", "FAILED", "EXPIRED", "reserve OUT_OF_STOCK", "reserve LIMIT_REACHED", "join LIMIT_REACHED", "join CLOSED", "release FORBIDDEN",
			"confirm while lapsing ", "confirm while lapsing CLOSED",
		} {
			require.Positive(t, r.outcomes[outcome], "the steps never led to %q", outcome)
		}
	})
}
