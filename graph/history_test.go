package graph_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/clock"
)

// history is what the writes have made, so that later writes and documents can name it.
type history struct {
	newest map[string]int // by kind of id
	codes  []string
	// groups has the arguments that join each one.
	groups []string
}

var (
	madeID    = regexp.MustCompile(`"(reservation|groupbuy|group)_(\d+)"`)
	madeCode  = regexp.MustCompile(`"share":{"code":"(\w+)"`)
	madeGroup = regexp.MustCompile(`"group":{"id":("\w+"),"groupBuy":{"id":("\w+")`)
)

// newHistory begins with one of everything. The last of the tokens is an admin's.
func newHistory(t *testing.T, ctx context.Context, s server, tokens []string) *history {
	h, r := &history{newest: map[string]int{}}, rand.New(rand.NewPCG(1, 1))
	for _, write := range []string{
		offering(r, "sku_1", clock.Now(ctx)), joining(`groupBuyId: "groupbuy_1"`, 0), sharing("group_1"), sharing("sku_1"), sharing("cookbook_130"),
	} {
		answer := s.askIn(ctx, t, tokens[len(tokens)-1], write, nil)
		require.Equal(t, 1, h.note(answer), answer)
	}
	return h
}

// note learns from a mutation's answer, and returns 1 if it succeeded.
func (h *history) note(answer string) int {
	for _, id := range madeID.FindAllStringSubmatch(answer, -1) {
		number, _ := strconv.Atoi(id[2])
		h.newest[id[1]] = max(h.newest[id[1]], number)
	}
	if code := madeCode.FindStringSubmatch(answer); code != nil {
		h.codes = append(h.codes, code[1])
	}
	if group := madeGroup.FindStringSubmatch(answer); group != nil {
		h.groups = append(h.groups, "groupId: "+group[1]+", groupBuyId: "+group[2])
	}
	return strings.Count(answer, `"userErrors":[]`)
}

// id is randomID for every kind. It favours the newest, and runs past it.
func (h *history) id(r *rand.Rand, kind string) string {
	if kind == "node" {
		kind = pick(r, "node", "node", "node", "reservation", "groupbuy", "group")
	}
	if newest := h.newest[kind]; newest > 0 {
		return fmt.Sprint(kind, "_", max(1, newest-pick(r, -1, 0, 0, 0, 1, 1, 2, 3)))
	}
	return randomID(r, kind)
}

func (h *history) code(r *rand.Rand) string {
	return pick(r, append([]string{"unknownunkno"}, h.codes...)...)
}

// write is randomWrite with buying and viewing too.
func (h *history) write(r *rand.Rand, now clock.Instant) string {
	if r.IntN(5) < 2 {
		return randomWrite(r)
	}
	n, sku, cookbook, reservation := r.Int(), randomID(r, "sku"), randomID(r, "cookbook"), h.id(r, "reservation")
	const reserved = "mutation { %s { reservation { id } userErrors { code } } }"
	const done = "mutation { %s { userErrors { code } } }"
	return pick(r,
		fmt.Sprintf(reserved, fmt.Sprintf(`reserveStock(input: {lines: [{skuId: %q, shareCode: %q}], idempotencyKey: "%d"})`, sku, h.code(r), n)),
		fmt.Sprintf(reserved, fmt.Sprintf(`reserveCart(input: {idempotencyKey: "%d"})`, n)),
		fmt.Sprintf(reserved, fmt.Sprintf(`extendReservation(id: %q, until: %q)`, reservation, now.Add(time.Hour))),
		fmt.Sprintf(reserved, fmt.Sprintf(`confirmReservation(id: %q)`, reservation)),
		fmt.Sprintf(reserved, fmt.Sprintf(`confirmReservation(id: %q)`, reservation)),
		fmt.Sprintf(reserved, fmt.Sprintf(`releaseReservation(id: %q)`, reservation)),
		offering(r, sku, now.Add(time.Duration(r.IntN(2))*10*time.Minute)),
		fmt.Sprintf(done, fmt.Sprintf(`endGroupBuy(id: %q)`, h.id(r, "groupbuy"))),
		joining(fmt.Sprintf(`groupBuyId: %q`, h.id(r, "groupbuy")), n),
		joining(fmt.Sprintf(`groupBuyId: %q`, h.id(r, "groupbuy")), n),
		joining(h.groups[len(h.groups)-1], n),
		sharing(pick(r, sku, cookbook, h.id(r, "group"))),
		fmt.Sprintf(done, fmt.Sprintf(`recordView(cookbookId: %q)`, cookbook)),
		fmt.Sprintf(done, fmt.Sprintf(`setRecommendations(input: {authorId: "author_%d", cookbookIds: [%q]})`, 1+r.IntN(2), cookbook)),
	)
}

func offering(r *rand.Rand, sku string, starts clock.Instant) string {
	return fmt.Sprintf(`mutation { createGroupBuy(input: {skuId: %q, price: 1, seats: 2, startsAt: %q, endsAt: %q, groupSeconds: %d}) { groupBuy { id } userErrors { code } } }`,
		sku, starts, starts.Add(2*time.Hour), pick(r, 600, 3600))
}

func joining(what string, key int) string {
	return fmt.Sprintf(`mutation { joinGroup(input: {%s, idempotencyKey: "%d"}) { group { id groupBuy { id } } reservation { id } userErrors { code } } }`, what, key)
}

func sharing(id string) string {
	return fmt.Sprintf(`mutation { createShare(targetId: %q) { share { code } userErrors { code } } }`, id)
}
