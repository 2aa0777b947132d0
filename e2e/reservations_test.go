package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const reservationFields = `reservation { id status buyer { name } total { amount } expiresAt
	lines { sku { code } quantity freeQuantity unitPrice { amount } subtotal { amount } referrer { handle } } }`

var (
	reserveStock       = withInput("reserveStock", "ReserveStockInput", reservationFields)
	reserveCart        = withInput("reserveCart", "ReserveCartInput", reservationFields)
	extendReservation  = mutation("($id: ID!, $until: Time!)", "extendReservation(id: $id, until: $until)", reservationFields)
	confirmReservation = mutation("($id: ID!)", "confirmReservation(id: $id)", reservationFields)
	releaseReservation = mutation("($id: ID!)", "releaseReservation(id: $id)", reservationFields)
)

// keyed adds a new idempotency key to the fields of some inputs.
func keyed(inputs ...obj) obj {
	all := obj{"idempotencyKey": rand.Text()}
	for _, input := range inputs {
		maps.Copy(all, input)
	}
	return all
}

// hold reserves units of one product, and returns the variables that name the reservation.
func (c client) hold(skuID string, quantity int) obj {
	c.t.Helper()
	return obj{"id": c.do(reserveStock, keyed(lines(line(skuID, quantity)))).text("reservation.id")}
}

// counts returns the units that are available, reserved and sold.
func (c client) counts(skuID string) string {
	c.t.Helper()
	return c.query(`{ stock(skuId: %q) { available reserved sold } }`, skuID).row("stock.available", "stock.reserved", "stock.sold")
}

func (c client) statusOf(reservation obj) string {
	c.t.Helper()
	return c.query(`{ reservation(id: %q) { status } }`, reservation["id"]).text("reservation.status")
}

// reaches waits until a read gives what is wanted.
func reaches(t *testing.T, want string, read func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); read() != want && time.Now().Before(deadline); {
		time.Sleep(5 * pollInterval)
	}
	require.Equal(t, want, read())
}

func sleepUntil(t *testing.T, instant string) {
	at, err := time.Parse(time.RFC3339, instant)
	require.NoError(t, err)
	time.Sleep(time.Until(at))
}

// invoice is a reservation with a row for each line, and then its status and total.
func invoice(data doc) (rows []string) {
	for _, line := range data.each("reservation.lines") {
		rows = append(rows, line.row("sku.code", "quantity", "freeQuantity", "unitPrice.amount", "subtotal.amount", "referrer.handle"))
	}
	return append(rows, data.row("reservation.status", "reservation.total.amount"))
}

func TestReservingStock(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		buyer, mei := admin.user("buyer"), admin.user("mei")
		soy := admin.product("SOY", 8, obj{"price": "16.80", "promotion": obj{"buy": 3, "free": 1}})
		book := mei.publish(obj{"skuIds": soy})
		salt := admin.product("SALT", 5, obj{"price": "0.10"})
		gone := admin.product("GONE", 5, nil)
		admin.do(saveSku, obj{"code": "GONE", "onSale": false})

		for want, input := range map[string]obj{
			"OUT_OF_STOCK input.lines.1.quantity":  lines(line(salt, 1), line(soy, 7)), // The free units need stock too.
			"CLOSED input.lines.1.skuId":           lines(line(salt, 1), line(gone, 1)),
			"NOT_FOUND input.lines.0.skuId":        lines(line(book, 1)),
			"NOT_FOUND input.lines.0.shareCode":    lines(obj{"skuId": salt, "shareCode": "none"}),
			"INVALID input.lines.0.quantity":       lines(line(salt, 0)),
			"LIMIT_REACHED input.lines.1.quantity": lines(line(salt, 999), line(salt, 1)),
			"INVALID input.lines":                  {"lines": []obj{}},
			"LIMIT_REACHED input.lines":            lines(slices.Repeat([]obj{line(salt, 1)}, 101)...),
			"CONFLICT input.expectedTotal":         {"lines": line(salt, 1), "expectedTotal": "0.101"},
			"INVALID input.expectedTotal":          {"lines": line(salt, 1), "expectedTotal": "free"},
			"INVALID input.idempotencyKey":         {"lines": line(salt, 1), "idempotencyKey": " "},
		} {
			assert.Equal(t, want, buyer.refusal(reserveStock, keyed(obj{"idempotencyKey": "order"}, input)))
		}
		assert.Equal(t, "UNAUTHENTICATED", guest.refusal(reserveStock, keyed(lines(line(salt, 1)))))
		assert.Equal(t, "5 0 0", admin.counts(salt), "all of the lines, or none")

		order := keyed(lines(line(soy, 4), line(salt, 2), obj{"skuId": soy, "quantity": 2, "cookbookId": book}), obj{"expectedTotal": 101, "idempotencyKey": "order"})
		first := buyer.do(reserveStock, order)
		want := []string{"SOY 4 1 16.80 67.20 null", "SALT 2 0 0.10 0.20 null", "SOY 2 1 16.80 33.60 mei", "HELD 101.00"}
		assert.Equal(t, want, invoice(first))
		assert.Equal(t, "0 8 0", admin.counts(soy))
		assert.Equal(t, "0 null null", buyer.counts(soy))

		admin.do(saveSku, obj{"code": "SOY", "price": "99", "promotion": nil})
		assert.Equal(t, first, buyer.do(reserveStock, order), "a retry, though sold out and dearer")
		mei.do(deleteCookbook, obj{"id": book})
		assert.Equal(t, first, buyer.do(reserveStock, order), "a retry, though its cookbook is gone")
		assert.Equal(t, "CONFLICT input.idempotencyKey", buyer.refusal(reserveStock, keyed(order, lines(line(soy, 1)))))
		assert.Equal(t, "OUT_OF_STOCK input.lines.0.quantity", mei.refusal(reserveStock, keyed(lines(line(soy, 1)), obj{"idempotencyKey": "order"})))

		id := first.text("reservation.id")
		read := fmt.Sprintf(`{ reservation(id: %q) { id } node(id: %[1]q) { id } }`, id)
		for range 3 { // By the third time, answers are kept.
			assert.Equal(t, id+" "+id, buyer.do(read, nil).row("reservation.id", "node.id"))
			assert.Equal(t, id+" "+id, admin.do(read, nil).row("reservation.id", "node.id"))
			assert.Equal(t, "null null", mei.do(read, nil).row("reservation", "node"))
			assert.Equal(t, "null null", guest.do(read, nil).row("reservation", "node"))
		}

		buyer.do(deleteAccount, obj{"id": buyer.authorID()})
		paid := admin.do(confirmReservation, obj{"id": id})
		assert.Equal(t, append(want[:3], "CONFIRMED 101.00"), invoice(paid))
		assert.Equal(t, "Deleted account", paid.text("reservation.buyer.name"))
		assert.Equal(t, "0 0 8", admin.counts(soy))
	})
}

func TestSettlingReservations(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve())
		buyer, other := admin.user("buyer"), admin.user("other")
		rice := admin.product("RICE", 100, nil)
		status := func(c client, operation string, variables obj) string {
			return c.do(operation, variables).text("reservation.status")
		}
		until := func(reservation obj, at string) obj { return obj{"id": reservation["id"], "until": at} }

		dropped := buyer.hold(rice, 1)
		assert.Equal(t, "FORBIDDEN", other.refusal(releaseReservation, dropped))
		assert.Equal(t, "FORBIDDEN", buyer.refusal(confirmReservation, dropped))
		assert.Equal(t, "FORBIDDEN", buyer.refusal(extendReservation, until(dropped, "2999-01-01T00:00:00Z")))
		assert.Equal(t, "NOT_FOUND id", admin.refusal(confirmReservation, obj{"id": rice}))
		for range 2 {
			assert.Equal(t, "RELEASED", status(buyer, releaseReservation, dropped))
		}
		late, err := admin.try(confirmReservation, dropped)
		assert.Equal(t, "CLOSED id RELEASED", summary(t, err)+" "+late.text("reservation.status"))
		assert.Equal(t, "CLOSED id", admin.refusal(extendReservation, until(dropped, "2999-01-01T00:00:00Z")))
		assert.Equal(t, "100 0 0", admin.counts(rice))

		paid := buyer.hold(rice, 10)
		assert.Equal(t, "INVALID until", admin.refusal(extendReservation, until(paid, "2001-01-01T00:00:00Z")))
		for _, at := range []string{"2999-01-01T08:00:00+08:00", "2998-01-01T00:00:00Z"} {
			assert.Equal(t, "2999-01-01T00:00:00Z", admin.do(extendReservation, until(paid, at)).text("reservation.expiresAt"))
		}
		assert.Equal(t, "FORBIDDEN", buyer.refusal(releaseReservation, paid))
		for range 2 {
			assert.Equal(t, "CONFIRMED", status(admin, confirmReservation, paid))
		}
		assert.Equal(t, "90 0 10", admin.counts(rice))
		assert.Equal(t, "FORBIDDEN", buyer.refusal(releaseReservation, paid))
		for range 2 {
			assert.Equal(t, "RELEASED", status(admin, releaseReservation, paid))
		}
		assert.Equal(t, "100 0 0", admin.counts(rice))
	})
}

func TestReservingTheCart(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve())
		buyer := admin.user("buyer")
		soy, salt, tea := admin.product("SOY", 9, nil), admin.product("SALT", 9, nil), admin.product("TEA", 1, nil)
		book := admin.user("mei").publish(obj{"skuIds": soy})
		assert.Equal(t, "INVALID", buyer.refusal(reserveCart, keyed()))

		buyer.do(addToCart, lines(line(tea, 2), line(salt, 1), obj{"skuId": soy, "quantity": 2, "cookbookId": book}))
		assert.Equal(t, "OUT_OF_STOCK", buyer.refusal(reserveCart, keyed()))
		buyer.do(selectCartLines, obj{"skuIds": tea, "selected": false})
		assert.Equal(t, "CONFLICT input.expectedTotal", buyer.refusal(reserveCart, keyed(obj{"expectedTotal": "5.00"})))

		checkout := keyed(obj{"expectedTotal": "3"})
		held := buyer.do(reserveCart, checkout)
		assert.Equal(t, []string{"SOY 2 0 1.00 2.00 mei", "SALT 1 0 1.00 1.00 null", "HELD 3.00"}, invoice(held))
		assert.Equal(t, "7", buyer.do(addToCart, lines(line(soy, 2))).text("cart.totalQuantity"), "a hold leaves the cart alone")

		for range 2 {
			admin.do(confirmReservation, obj{"id": held.text("reservation.id")})
			assert.Equal(t, []string{"SOY 2 0 true AVAILABLE 2.00 mei", "TEA 2 0 false NOT_ENOUGH_STOCK 2.00 null", "4 2.00"}, receipt(buyer.do("{"+cartFields+"}", nil)))
		}
		assert.Equal(t, held.text("reservation.id"), buyer.do(reserveCart, checkout).text("reservation.id"), "a retry")

		admin.do(confirmReservation, buyer.hold(soy, 1))
		assert.Equal(t, "4", buyer.query(`{ cart { totalQuantity } }`).text("cart.totalQuantity"), "buying directly leaves the cart alone")
	})
}

func TestHoldsExpire(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s = s.with("LARDER_RESERVATION_TTL=2s")
		admin := s.admin(s.serve("--worker=false"))
		buyer, rice := admin.user("buyer"), admin.product("RICE", 10, nil)
		buyer.hold(rice, 1)
		watched := buyer.do(reserveStock, keyed(lines(line(rice, 2))))
		id := obj{"id": watched.text("reservation.id")}
		for range 3 { // By the third time, the answer is kept.
			buyer.statusOf(id)
		}

		sleepUntil(t, watched.text("reservation.expiresAt"))
		assert.Equal(t, "EXPIRED", buyer.statusOf(id), "at once, with no worker")
		assert.Equal(t, "9 1 0", admin.counts(rice), "whoever sees the expiry sees its units back")
		assert.Equal(t, "CLOSED id", admin.refusal(confirmReservation, id))

		s.larder("worker")
		reaches(t, "10 0 0", func() string { return admin.counts(rice) })
	})
}

func TestPagesOfReservations(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve())
		buyer, rice := admin.user("buyer"), admin.product("RICE", 100, nil)
		const page = `(first: 2, after: $after) { nodes { id } edges { cursor node { id } } pageInfo { endCursor hasNextPage } }`
		walk := func(c client, field string, after any) (ids []string, end string) {
			for {
				data := c.do("query($after: String) {"+field+"}", obj{"after": after})
				connection := data.at("changes")
				if connection.value == nil {
					connection = data.at("viewer.reservations")
				}
				assert.Equal(t, connection.texts("nodes.id"), connection.texts("edges.node.id"))
				ids, after = append(ids, connection.texts("nodes.id")...), connection.text("pageInfo.endCursor")
				if connection.text("pageInfo.hasNextPage") == "false" {
					return ids, after.(string)
				}
			}
		}
		const changes, own = "changes: changedReservations" + page, "viewer { reservations" + page + "}"

		none, start := walk(admin, changes, nil)
		assert.Empty(t, none)
		var made []string
		for range 5 {
			made = append(made, buyer.hold(rice, 1)["id"].(string))
		}
		seen, cursor := walk(admin, changes, start)
		assert.Equal(t, made, seen)
		none, same := walk(admin, changes, cursor)
		assert.Empty(t, none)
		assert.Equal(t, cursor, same)

		admin.do(confirmReservation, obj{"id": made[3]})
		buyer.do(releaseReservation, obj{"id": made[0]})
		admin.do(confirmReservation, obj{"id": made[3]})
		seen, _ = walk(admin, changes, cursor)
		assert.Equal(t, []string{made[3], made[0]}, seen)

		admin.hold(rice, 1)
		slices.Reverse(made)
		seen, _ = walk(buyer, own, nil)
		assert.Equal(t, made, seen)

		assert.Equal(t, "FORBIDDEN", buyer.refusal(`{ changedReservations { nodes { id } } }`, nil))
		assert.Equal(t, "BAD_USER_INPUT", admin.refusal(`{ changedReservations(first: 101) { nodes { id } } }`, nil))
		assert.Equal(t, "BAD_USER_INPUT", buyer.refusal("query($after: String) {"+own+"}", obj{"after": cursor}))
	})
}

func TestConcurrentReservations(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		servers := []client{s.serve(), s.serve()}
		admin := s.admin(servers[0])
		a, b, c := admin.product("A", 1000, nil), admin.product("B", 1000, nil), admin.product("C", 1000, nil)

		t.Run("opposite orders, past the limit of holds", func(t *testing.T) {
			greedy := admin.user("greedy")
			outcomes := atOnce(greedy, servers, 80, reserveStock, func(i int) obj {
				some := []obj{line(a, 1), line(b, 1), line(c, 1)}
				if i%4 > 1 {
					slices.Reverse(some)
				}
				return keyed(lines(some...))
			})
			assert.Equal(t, map[string]int{"": 50, "LIMIT_REACHED": 30}, outcomes)
			assert.Equal(t, "950 50 0", admin.counts(b))

			greedy.do(releaseReservation, obj{"id": greedy.query(`{ viewer { reservations { nodes { id } } } }`).text("viewer.reservations.nodes.0.id")})
			greedy.hold(a, 1)
		})
		t.Run("one key", func(t *testing.T) {
			last := admin.product("LAST", 1, nil)
			order := keyed(lines(line(last, 1)))
			assert.Equal(t, map[string]int{"": 20}, atOnce(admin.user("hasty"), servers, 20, reserveStock, func(int) obj { return order }))
			assert.Equal(t, "0 1 0", admin.counts(last))
		})
	})
}

func TestEachReferrerKeepsTheirLine(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve())
		tea := admin.product("TEA", 6, obj{"price": "1.00", "promotion": obj{"buy": 2, "free": 1}})
		buyer, anns, meis := admin.user("buyer"), admin.user("ann").publish(obj{"skuIds": tea}), admin.user("mei").publish(obj{"skuIds": tea})
		from := func(book any, quantity int) obj { return obj{"skuId": tea, "quantity": quantity, "cookbookId": book} }

		assert.Equal(t, "OUT_OF_STOCK input.lines.0.quantity", buyer.refusal(reserveStock, keyed(lines(from(anns, 3), from(meis, 2)))))
		assert.Equal(t, "LIMIT_REACHED input.lines.1.quantity", buyer.refusal(reserveStock, keyed(lines(from(anns, 999), from(meis, 1)))))
		held := buyer.do(reserveStock, keyed(lines(from(anns, 1), from(meis, 1), from(anns, 2))))
		assert.Equal(t, []string{"TEA 3 1 1.00 3.00 ann", "TEA 1 1 1.00 1.00 mei", "HELD 4.00"}, invoice(held))
		assert.Equal(t, "0 6 0", admin.counts(tea))
	})
}

func TestPayingTakesOutALineThatWasAddedAgain(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve())
		buyer, tea := admin.user("buyer"), admin.product("TEA", 10, nil)
		buyer.do(addToCart, lines(line(tea, 2)))
		held := obj{"id": buyer.do(reserveCart, keyed()).text("reservation.id")}
		buyer.do(removeFromCart, obj{"skuIds": []string{tea}})
		buyer.do(addToCart, lines(line(tea, 3)))
		admin.do(confirmReservation, held)
		assert.Equal(t, []string{"1"}, buyer.query(`{ cart { lines { quantity } } }`).texts("cart.lines.quantity"))
	})
}
