package e2e

import (
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var (
	createGroupBuy = withInput("createGroupBuy", "CreateGroupBuyInput", "groupBuy { id }")
	endGroupBuy    = mutation("($id: ID!)", "endGroupBuy(id: $id)", "groupBuy { endsAt }")
	joinGroup      = withInput("joinGroup", "JoinGroupInput", "group { id expiresAt } "+reservationFields)
	createShare    = mutation("($id: ID!)", "createShare(targetId: $id)", "share { code }")
)

func groupTerms(skuID string, fields obj) obj {
	input := obj{"skuId": skuID, "price": "0.50", "seats": 2, "startsAt": second(0), "endsAt": "2999-01-01T00:00:00Z"}
	maps.Copy(input, fields)
	return input
}

// offer has an admin create a group buy, and returns the input that opens a group in it.
func (c client) offer(skuID string, fields obj) obj {
	c.t.Helper()
	return obj{"groupBuyId": c.do(createGroupBuy, groupTerms(skuID, fields)).text("groupBuy.id")}
}

// join takes a seat, and returns the input that joins its group and the variables that name its reservation.
func (c client) join(inputs ...obj) (group, reservation obj) {
	c.t.Helper()
	seat := c.do(joinGroup, keyed(inputs...))
	return obj{"groupBuyId": inputs[0]["groupBuyId"], "groupId": seat.text("group.id")}, obj{"id": seat.text("reservation.id")}
}

func (c client) roster(group obj) string {
	c.t.Helper()
	return c.query(`{ group(id: %q) { status members { handle } viewerReservation { status } } }`, group["groupId"]).
		row("group.status", "group.members.handle", "group.viewerReservation.status")
}

func (c client) joinable(offer obj) []string {
	c.t.Helper()
	return c.query(`{ groupBuy(id: %q) { openGroups { id } } }`, offer["groupBuyId"]).texts("groupBuy.openGroups.id")
}

func TestGroupForms(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		ann, bo, cy, di := admin.user("ann"), admin.user("bo"), admin.user("cy"), admin.user("di")
		tea := admin.product("TEA", 10, obj{"promotion": obj{"buy": 1, "free": 1}})
		for want, fields := range map[string]obj{
			"INVALID input.seats": {"seats": 1}, "INVALID input.price": {"price": "-1"}, "INVALID input.endsAt": {"endsAt": second(0)},
			"INVALID input.groupSeconds": {"groupSeconds": 1}, "NOT_FOUND input.skuId": {"skuId": "sku_99"},
		} {
			assert.Equal(t, want, admin.refusal(createGroupBuy, groupTerms(tea, fields)))
		}
		assert.Equal(t, "FORBIDDEN", ann.refusal(createGroupBuy, groupTerms(tea, nil)))
		another, offer := admin.offer(tea, nil), admin.offer(tea, obj{"seats": 3})
		current := func() string { return guest.query(`{ sku(id: %q) { groupBuy { id } } }`, tea).text("sku.groupBuy.id") }
		assert.Equal(t, offer["groupBuyId"], current())

		lonely, _ := di.join(offer)
		group, annsSeat := ann.join(offer)
		invitation := keyed(group, obj{"shareCode": ann.do(createShare, obj{"id": group["groupId"]}).text("share.code")})
		invited := bo.do(joinGroup, invitation)
		assert.Equal(t, []string{"TEA 1 0 0.50 0.50 ann", "HELD 0.50"}, invoice(invited))
		assert.Equal(t, invited, bo.do(joinGroup, invitation), "a retry")
		assert.Equal(t, "LIMIT_REACHED input.groupId", bo.refusal(joinGroup, keyed(group)), "a second seat")
		assert.Equal(t, "NOT_FOUND input.groupId", cy.refusal(joinGroup, keyed(group, another)))
		assert.Equal(t, "NOT_FOUND input.groupBuyId", cy.refusal(joinGroup, keyed(obj{"groupBuyId": tea})))
		assert.Equal(t, []string{group["groupId"].(string), lonely["groupId"].(string)}, guest.joinable(offer), "fullest first")

		for range 2 {
			admin.do(endGroupBuy, obj{"id": offer["groupBuyId"]})
		}
		assert.Equal(t, another["groupBuyId"], current())
		assert.Equal(t, "CLOSED input.groupBuyId", cy.refusal(joinGroup, keyed(offer)))
		_, cysSeat := cy.join(group)
		assert.Equal(t, "LIMIT_REACHED input.groupId", di.refusal(joinGroup, keyed(group)), "no seat is free")
		assert.Equal(t, []string{lonely["groupId"].(string)}, guest.joinable(offer))

		cy.do(releaseReservation, cysSeat)
		assert.Equal(t, `OPEN ["ann","bo"] null`, cy.roster(group))
		_, disSeat := di.join(group)
		admin.do(confirmReservation, annsSeat)
		admin.do(confirmReservation, disSeat)
		assert.Equal(t, `OPEN ["ann","bo","di"] HELD`, bo.roster(group))
		admin.do(confirmReservation, obj{"id": invited.text("reservation.id")})
		assert.Equal(t, `FORMED ["ann","bo","di"] CONFIRMED`, bo.roster(group))
		assert.Equal(t, `FORMED ["ann","bo","di"] null`, guest.roster(group))
		assert.Equal(t, "CLOSED input.groupId", cy.refusal(joinGroup, keyed(group)))
		assert.Equal(t, "6 1 3", admin.counts(tea))
	})
}

func TestGroupBuyFollowsTheClock(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve())
		ann, tea := admin.user("ann"), admin.product("TEA", 10, nil)
		opens := time.Now().Add(2 * time.Second)
		offer := admin.offer(tea, obj{"startsAt": opens, "groupSeconds": 2})
		current := func() string { return ann.query(`{ sku(id: %q) { groupBuy { id } } }`, tea).text("sku.groupBuy.id") }
		for range 3 { // By the third time, the answer is kept.
			if shown := current(); time.Now().Before(opens) {
				assert.Equal(t, "null", shown)
			}
		}
		time.Sleep(time.Until(opens))
		assert.Equal(t, offer["groupBuyId"], current())

		group, seat := ann.join(offer)
		reaches(t, "10 0 0", func() string { return admin.counts(tea) })
		assert.Equal(t, "FAILED [] null", ann.roster(group))
		assert.Equal(t, "RELEASED", ann.statusOf(seat))
		assert.Empty(t, ann.joinable(offer))
		assert.Equal(t, "CLOSED input.groupId", ann.refusal(joinGroup, keyed(group)))
	})
}

func TestLastSeatHasOneWinner(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		servers := []client{s.serve(), s.serve()}
		admin := s.admin(servers[0])
		tea := admin.product("TEA", 100, nil)
		group, _ := admin.join(admin.offer(tea, nil))

		var rivals []client
		for i := range 12 {
			rivals = append(rivals, admin.user(fmt.Sprint("rival", i)).via(servers[i%2]))
		}
		errs := make([]error, len(rivals))
		var racing sync.WaitGroup
		for i, rival := range rivals {
			racing.Go(func() { _, errs[i] = rival.try(joinGroup, keyed(group)) })
		}
		racing.Wait()
		outcomes := map[string]int{}
		for _, err := range errs {
			outcomes[summary(t, err)]++
		}
		assert.Equal(t, map[string]int{"": 1, "LIMIT_REACHED input.groupId": 11}, outcomes)
		assert.Equal(t, "98 2 0", admin.counts(tea))
	})
}

func TestShares(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		ann, mei, buyer := admin.user("ann"), admin.user("mei"), admin.user("buyer")
		tea, rice := admin.product("TEA", 10, nil), admin.product("RICE", 10, nil)
		book := mei.publish(obj{"skuIds": rice})
		group, _ := mei.join(admin.offer(tea, nil))
		share := func(c client, id any) string { return c.do(createShare, obj{"id": id}).text("share.code") }
		opened := func(code string) doc {
			return guest.query(`{ share(code: %q) { sharedBy { handle } target { __typename ... on Node { __typename id } } } }`, code).at("share")
		}

		for kind, id := range map[string]any{"Cookbook": book, "Sku": tea, "Group": group["groupId"]} {
			code := share(ann, id)
			assert.Regexp(t, `^[a-z2-7]{12}$`, code)
			assert.Equal(t, code, share(ann, id))
			assert.NotEqual(t, code, share(mei, id))
			assert.Equal(t, fmt.Sprint("ann ", kind, " ", id), opened(code).row("sharedBy.handle", "target.__typename", "target.id"))
			assert.Nil(t, opened(code+" ").value)
		}
		assert.Equal(t, "UNAUTHENTICATED", guest.refusal(createShare, obj{"id": tea}))
		for _, id := range []string{"sku_99", ann.authorID(), "nonsense"} {
			assert.Equal(t, "NOT_FOUND targetId", ann.refusal(createShare, obj{"id": id}))
		}

		code := share(ann, book)
		buyer.do(addToCart, lines(obj{"skuId": tea, "shareCode": code}, obj{"skuId": rice, "shareCode": code, "cookbookId": book}))
		mei.do(deleteCookbook, obj{"id": book})
		assert.Equal(t, "ann null", opened(code).row("sharedBy.handle", "target"))
		assert.Equal(t, []string{"mei", "ann"}, buyer.do(reserveCart, keyed()).texts("reservation.lines.referrer.handle"))

		ann.do(deleteAccount, obj{"id": ann.authorID()})
		assert.Equal(t, `[{"handle":"mei"},null]`, buyer.do(reserveCart, keyed()).text("reservation.lines.referrer"))
	})
}
