package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const whoAmI = `{ viewer { id isAdmin author { handle name } } }`

func TestSessions(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest, elsewhere := s.serve(), s.serve()
		assert.Equal(t, "null null null", elsewhere.query(`{ viewer { id } cart { id } authorByHandle(handle: "mei") { id } }`).row("viewer", "cart", "authorByHandle"))

		session := guest.do(register, obj{"handle": " Mei ", "name": "小梅", "password": password})
		assert.Equal(t, "false Mei 小梅", session.at("viewer").row("isAdmin", "author.handle", "author.name"))
		assert.Equal(t, "Mei", elsewhere.query(`{ authorByHandle(handle: " MEI") { handle } }`).text("authorByHandle.handle"))
		assert.Equal(t, "TAKEN input.handle", guest.refusal(register, obj{"handle": "mEI", "name": "Other", "password": password}))
		assert.Equal(t, "WRONG_CREDENTIALS", guest.refusal(signIn, obj{"handle": "mei", "password": strings.ToUpper(password)}))
		assert.Equal(t, "WRONG_CREDENTIALS", guest.refusal(signIn, obj{"handle": "nobody", "password": password}))

		phone := guest.as(session.text("token"))
		laptop := guest.as(guest.do(signIn, obj{"handle": "mei", "password": password}).text("token"))
		tablet := guest.as(guest.do(signIn, obj{"handle": "MEI", "password": password}).text("token"))
		for _, device := range []client{phone, laptop, tablet} { // Now the other server has each token in memory.
			assert.Equal(t, "小梅", device.via(elsewhere).do(whoAmI, nil).text("viewer.author.name"))
		}

		tablet.do(signOut, nil)
		assert.Equal(t, "UNAUTHENTICATED", tablet.via(elsewhere).refusal(whoAmI, nil))
		assert.Empty(t, laptop.via(elsewhere).refusal(whoAmI, nil))

		assert.Equal(t, "WRONG_CREDENTIALS input.currentPassword", phone.refusal(changePassword, obj{"currentPassword": "a guess", "newPassword": "新的密码很长很长"}))
		phone.do(changePassword, obj{"currentPassword": password, "newPassword": "新的密码很长很长"})
		assert.Equal(t, "UNAUTHENTICATED", laptop.via(elsewhere).refusal(whoAmI, nil))
		assert.Empty(t, phone.via(elsewhere).refusal(whoAmI, nil))
		assert.Equal(t, "WRONG_CREDENTIALS", guest.refusal(signIn, obj{"handle": "mei", "password": password}))
		guest.do(signIn, obj{"handle": "mei", "password": "新的密码很长很长"})

		admin := s.admin(guest)
		assert.Equal(t, "true", admin.do(whoAmI, nil).text("viewer.isAdmin"))
		assert.Equal(t, "小梅", admin.do(signInAs, obj{"handle": "mei", "name": "Ignored"}).text("viewer.author.name"))
		assert.Equal(t, "Zhou", admin.do(signInAs, obj{"handle": "+8613800000000", "name": "Zhou"}).text("viewer.author.name"))
		assert.Equal(t, "WRONG_CREDENTIALS", guest.refusal(signIn, obj{"handle": "+8613800000000", "password": ""}), "it has no password")

		db := s.engines.Database(t)
		stored, err := db.Read.Token.Query().IDs(t.Context())
		require.NoError(t, err)
		require.NotEmpty(t, stored)
		assert.NotContains(t, strings.Join(stored, " "), phone.token)
	})
}

func TestProfileAndDeletion(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest, elsewhere := s.serve(), s.serve()
		admin := s.admin(guest)
		mei, zhou := admin.user("mei"), admin.user("zhou")
		profile := func(input obj) string {
			return mei.do(updateProfile, input).at("author").row("name", "bio", "avatarUrl")
		}
		assert.Equal(t, "Mei Cooks https://example.com/a.png", profile(obj{"name": "Mei", "bio": "Cooks", "avatarUrl": "https://example.com/a.png"}))
		assert.Equal(t, "Mei Bakes https://example.com/a.png", profile(obj{"bio": "Bakes"}))
		assert.Equal(t, "Mei Bakes null", profile(obj{"avatarUrl": nil}))

		soy := admin.product("SOY", 9, nil)
		meiID, book := mei.authorID(), mei.publish(obj{"category": "soup", "skuIds": soy})
		kept := zhou.publish(nil)
		mei.do(addToCart, lines(line(soy, 1)))
		zhou.do(addToCart, lines(obj{"skuId": soy, "cookbookId": book}))
		traces := func() string {
			return zhou.via(elsewhere).query(`{ author(id: %q) { name } node(id: %[1]q) { id } authorByHandle(handle: "mei") { name }
				cookbook(id: %q) { title } feed { totalCount } categories { name } cart { lines { referrer { name } } } }`, meiID, book).
				row("author.name", "node.id", "authorByHandle.name", "cookbook.title", "feed.totalCount", "categories.name", "cart.lines.0.referrer.name")
		}
		assert.Equal(t, `Mei `+meiID+` Mei Congee 2 ["breakfast","soup"] Mei`, traces())
		mei.via(elsewhere).do(whoAmI, nil)

		assert.Equal(t, meiID, mei.do(deleteAccount, obj{"id": meiID}).text("deletedId"))
		assert.Equal(t, `null null null null 1 ["breakfast"] null`, traces())
		assert.Equal(t, "UNAUTHENTICATED", mei.via(elsewhere).refusal(whoAmI, nil))
		assert.Equal(t, "NOT_FOUND id", admin.refusal(deleteAccount, obj{"id": meiID}))

		heir := admin.user("mei")
		assert.NotEqual(t, meiID, heir.authorID())
		assert.Equal(t, "[] 0", heir.query(`{ viewer { cart { lines { id } } author { cookbooks { totalCount } } } }`).at("viewer").row("cart.lines", "author.cookbooks.totalCount"))

		admin.do(deleteAccount, obj{"id": zhou.do(whoAmI, nil).text("viewer.id")})
		assert.Equal(t, "null", elsewhere.query(`{ cookbook(id: %q) { id } }`, kept).text("cookbook"))
	})
}

func TestWhoMayDoWhat(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		owner, stranger := admin.user("owner"), admin.user("stranger")
		book, soy := owner.publish(nil), admin.product("SOY", 9, nil)
		cart := owner.do(addToCart, lines(line(soy, 1))).text("cart.id")
		before := snapshot(owner)

		for _, c := range []struct {
			operation string
			variables obj
			forbidden []client
		}{
			{signOut, nil, nil},
			{changePassword, obj{"currentPassword": password, "newPassword": password}, nil},
			{updateProfile, obj{"name": "Guest"}, nil},
			{createCookbook, draft(nil), nil},
			{addToCart, lines(line(soy, 1)), nil},
			{updateCartLine, line(soy, 2), nil},
			{selectCartLines, obj{"skuIds": []string{soy}, "selected": false}, nil},
			{removeFromCart, obj{"skuIds": []string{soy}}, nil},
			{updateCookbook, obj{"id": book, "title": "Mine"}, []client{stranger, admin}},
			{deleteCookbook, obj{"id": book}, []client{stranger}},
			{deleteAccount, obj{"id": owner.authorID()}, []client{stranger}},
			{signInAs, obj{"handle": "admin"}, []client{stranger}},
			{saveSku, obj{"code": "SOY", "price": 0}, []client{stranger}},
			{adjustStock, adjustment(soy, 1), []client{stranger}},
			{`{ skus(onSale: false) { nodes { id } } }`, nil, []client{stranger}},
			{`{ skus(onSale: null) { nodes { id } } }`, nil, []client{stranger}},
		} {
			assert.Equal(t, "UNAUTHENTICATED", guest.refusal(c.operation, c.variables), c.operation)
			for _, who := range c.forbidden {
				assert.Equal(t, "FORBIDDEN", who.refusal(c.operation, c.variables), c.operation)
			}
		}
		assert.Equal(t, before, snapshot(owner))

		// The same bytes from another caller must not get the owner's answer.
		const private = `{ node(id: %q) { ... on Cart { totalQuantity } } cart { totalQuantity } viewer { author { handle } } }`
		for range 2 {
			for who, want := range map[client]string{owner: "1 1 owner", stranger: "null 0 stranger", admin: "null 0 admin", guest: "null null null"} {
				assert.Equal(t, want, who.query(private, cart).row("node.totalQuantity", "cart.totalQuantity", "viewer.author.handle"))
			}
			const offSale = `{ skus(onSale: false) { nodes { id } } }`
			admin.do(offSale, nil)
			assert.Equal(t, "FORBIDDEN", stranger.refusal(offSale, nil))
		}
		assert.Equal(t, book, admin.do(deleteCookbook, obj{"id": book}).text("deletedId"))
	})
}
