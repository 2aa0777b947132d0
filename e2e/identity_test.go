package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAdminFlagRequiresPromoteForExistingAccount(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	guest := s.serve()
	credentials := obj{"handle": "admin", "password": password}
	stranger := guest.as(guest.do(register, obj{"handle": "admin", "password": password, "name": "Stranger"}).text("token"))

	assert.Contains(t, s.larder("token", "admin", "--admin").fails(), "--promote")
	assert.Contains(t, s.larder("token", "admin", "--promote").fails(), "--admin")
	assert.Equal(t, "false", stranger.do(whoAmI, nil).text("viewer.isAdmin"))
	guest.do(signIn, credentials)

	promoted := guest.as(strings.TrimSpace(s.larder("token", "admin", "--admin", "--promote").succeeds()))
	assert.Equal(t, "UNAUTHENTICATED", stranger.refusal(whoAmI, nil))
	assert.Equal(t, "WRONG_CREDENTIALS", guest.refusal(signIn, credentials))
	for _, admin := range []client{s.admin(guest), promoted} { // A second token for an admin revokes nothing.
		assert.Equal(t, "Stranger true", admin.do(whoAmI, nil).row("viewer.author.name", "viewer.isAdmin"))
	}
}

func TestHandlesWithColonAreCaseSensitive(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		findAuthorID := func(handle string) string {
			return guest.query(`{ authorByHandle(handle: %q) { id } }`, handle).text("authorByHandle.id")
		}
		// The last two differ in Unicode composition.
		handles := []string{"wx:oAbC", "wx:oaBc", "wx:oabc", "WX:oabc", "auth0:google|1", "id:\u00e9", "id:e\u0301"}
		authorIDs := map[string]string{}
		for _, handle := range handles {
			assert.Equal(t, "null", findAuthorID(handle), handle)
			authorIDs[handle] = admin.user(handle).authorID()
		}
		for i, handle := range handles {
			assert.Equal(t, fmt.Sprint("author_", i+2), authorIDs[handle])
			assert.Equal(t, authorIDs[handle], admin.user(" "+handle).authorID())
			assert.Equal(t, authorIDs[handle], findAuthorID(handle))
		}
		assert.Equal(t, "null", findAuthorID("=wx:oabc"), "a handle_key is not a handle")
		assert.Equal(t, admin.user("mei").authorID(), admin.user("MEI").authorID())
		assert.Equal(t, "INVALID handle", admin.refusal(signInAs, obj{"handle": "google|1"}))

		exported, target := s.larder("export", "authors").succeeds(), bareSite(t)
		assert.Contains(t, s.importText("authors", exported).succeeds(), " 0 created, 0 updated")
		target.importText("authors", exported).succeeds()
		assert.Equal(t, exported, target.larder("export", "authors").succeeds())
		assert.Contains(t, s.importText("authors", `{"handle":"wx:oaBc","name":"B"}`+"\n"+`{"handle":"wx:OABC","name":"C"}`).succeeds(), " 1 created, 1 updated")

		admin.do(deleteAccount, obj{"id": authorIDs["wx:oAbC"]}) // It has the case-folded key.
		assert.Equal(t, "null", findAuthorID("wx:oAbC"))
		assert.Equal(t, authorIDs["wx:oaBc"], admin.user("wx:oaBc").authorID())

		outcomes := atOnce(admin, []client{admin}, 8, signInAs, func(i int) obj { return obj{"handle": []string{"qq:A", "qq:a"}[i%2]} })
		assert.Equal(t, map[string]int{"": 8}, outcomes)
		assert.Equal(t, 2, strings.Count(s.larder("export", "authors").succeeds(), `"handle":"qq:`))
	})
}

// sendBatch returns the error summary of each operation, which is "" for a success.
func (c client) sendBatch(operations ...string) (summaries []string) {
	var requests []obj
	for _, operation := range operations {
		requests = append(requests, obj{"query": operation})
	}
	body, err := json.Marshal(requests)
	require.NoError(c.t, err)
	r, err := c.fetch(http.MethodPost, "/graphql", body)
	require.NoError(c.t, err)
	var results []json.RawMessage
	require.NoError(c.t, json.Unmarshal(r.body, &results), "%s", r.body)
	for _, result := range results {
		_, err := response{body: result}.decode()
		summaries = append(summaries, summary(c.t, err))
	}
	return summaries
}

func TestRevokedTokenStopsLaterFieldsAndOperations(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		skuID := admin.product("TEA", 5, nil)
		const selection = " { userErrors { code } }"
		reserve := fmt.Sprintf(`reserveStock(input: {lines: [{skuId: %q}], idempotencyKey: "key"})`, skuID) + selection
		setPrice := `saveSku(input: {code: "TEA", price: "9.00"})` + selection

		for write, createCaller := range map[string]func() client{
			reserve: func() client { return admin.user("buyer") },
			setPrice: func() client {
				return guest.as(strings.TrimSpace(s.larder("token", "staff:temp", "--admin").succeeds()))
			},
		} {
			for _, formatRevocation := range []func(client) string{
				func(client) string { return "signOut" + selection },
				func(c client) string { return fmt.Sprintf("deleteAccount(id: %q)", c.authorID()) + selection },
			} {
				c := createCaller()
				assert.Equal(t, "UNAUTHENTICATED", c.refusal("mutation { "+formatRevocation(c)+write+" }", nil))
				assert.Equal(t, "UNAUTHENTICATED", c.refusal(whoAmI, nil), "the first field took effect")

				c = createCaller()
				assert.Equal(t, []string{"", "", "", "", "UNAUTHENTICATED", "UNAUTHENTICATED"},
					c.sendBatch(whoAmI, whoAmI, whoAmI, "mutation { "+formatRevocation(c)+" }", whoAmI, "mutation { "+write+" }"))
			}
		}
		assert.Equal(t, "5 1.00", guest.query(`{ sku(id: %q) { stock { available } price { amount } } }`, skuID).row("sku.stock.available", "sku.price.amount"))

		otherID := admin.user("other").authorID()
		admin.query("mutation { deleteAccount(id: %q) %s %s }", otherID, selection, setPrice)
		switched := admin.user("buyer").query(`mutation { signOut %s register(input: {handle: "new", name: "New", password: %q}) { token } }`, selection, password)
		assert.Equal(t, "new", guest.as(switched.text("register.token")).do(whoAmI, nil).text("viewer.author.handle"))
	})
}
