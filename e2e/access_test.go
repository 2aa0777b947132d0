package e2e

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// What a caller gets, other than an error's code.
const (
	shown  = "shown"
	hidden = "null"
	own    = "the caller's own" // an id, or an object with one, that has the caller's number

	noAccount = "UNAUTHENTICATED"
	forbidden = "FORBIDDEN"
)

type access struct{ guest, stranger, owner, admin string }

var (
	toAll          = access{shown, shown, shown, shown}
	toAccounts     = access{hidden, shown, shown, shown}
	toEachTheirOwn = access{hidden, own, own, own}
	toOwner        = access{hidden, hidden, shown, hidden}
	toOwnerOrAdmin = access{hidden, hidden, shown, shown}
	toAdmin        = access{hidden, hidden, hidden, shown}

	needsAccount      = access{noAccount, shown, shown, shown}
	changesTheirOwn   = access{noAccount, own, own, own}
	needsOwner        = access{noAccount, forbidden, shown, forbidden}
	needsOwnerOrAdmin = access{noAccount, forbidden, shown, shown}
	needsAdmin        = access{noAccount, forbidden, forbidden, shown}
)

const (
	authorFields   = "id handle name bio avatarUrl createdAt cookbooks cookbookPage"
	cookbookFields = "id title summary category coverUrl imageUrls videoUrl foods steps author skus pinnedSkuIds viewCount version createdAt updatedAt"
	holdFields     = "id buyer status lines total group createdAt updatedAt expiresAt"
)

// accessTable has every field of the schema. A route is the way to an object, with
// $names for what a [scene] makes; each of the fields there is asked for alone.
var accessTable = []struct {
	route, fields string
	want          access
}{
	{`query > viewer`, "id author cart", toEachTheirOwn},
	{`query > viewer`, "isAdmin reservations", toAccounts},
	{`query > viewer > reservations > nodes`, "buyer", toEachTheirOwn},
	{`query > viewer > reservations > edges > node`, "buyer", toEachTheirOwn},
	{`query > author(id: $author)`, authorFields, toAll},
	{`query > authorByHandle(handle: $handle)`, "id", toAll},

	{`query > feed`, "edges nodes pageInfo totalCount", toAll},
	{`query > feed(order: POPULAR)`, "pageInfo", toAll},
	{`query > feed(order: FOR_YOU)`, "pageInfo", toAll},
	{`query > feed > edges`, "cursor node", toAll},
	{`query > feed > pageInfo`, "hasNextPage hasPreviousPage startCursor endCursor", toAll},
	{`query > categories`, "name cookbookCount", toAll},
	{`query > cookbooks(category: "breakfast")`, "nodes", toAll},
	{`query > cookbookPage(category: "breakfast")`, "nodes number pageCount totalCount", toAll},
	{`query > cookbook(id: $cookbook)`, cookbookFields, toAll},
	{`query > cookbook(id: $cookbook) > foods`, "name amount tag", toAll},
	{`query > cookbook(id: $cookbook) > steps`, "text imageUrl", toAll},

	{`query > sku(id: $sku)`, "id code title description imageUrls videoUrl tags price promotion onSale purchaseLimit stock groupBuy version", toAll},
	{`query > sku(id: $sku) > price`, "amount currency", toAll},
	{`query > sku(id: $sku) > promotion`, "buy free", toAll},
	{`query > skuByCode(code: $code)`, "id", toAll},
	{`query > skus`, "edges nodes pageInfo", toAll},
	{`query > skus > edges`, "cursor node", toAll},
	{`query > skus(onSale: false)`, "pageInfo", needsAdmin},
	{`query > skus(onSale: null)`, "nodes", needsAdmin},
	{`query > stock(skuId: $sku)`, "id sku available", toAll},
	{`query > stock(skuId: $sku)`, "reserved sold", toAdmin},
	// What is private stays so inside the kept fragments of what is public.
	{`query > feed > nodes > skus > stock`, "reserved sold", toAdmin},
	{`query > author(id: $author) > cookbooks > nodes > skus > groupBuy > openGroups`, "viewerReservation", toOwner},

	{`query > cart`, "id", toEachTheirOwn},
	{`query > cart`, "lines totalQuantity total", toAccounts},
	{`query > cart > lines`, "id sku quantity freeQuantity selected status subtotal referrer", toAccounts},
	{`query > reservation(id: $seat)`, holdFields, toOwnerOrAdmin},
	{`query > reservation(id: $hold) > lines`, "sku quantity freeQuantity unitPrice subtotal referrer", toOwnerOrAdmin},
	{`query > changedReservations`, "edges nodes pageInfo", needsAdmin},
	{`query > changedReservations > edges`, "cursor node", needsAdmin},

	{`query > groupBuy(id: $groupBuy)`, "id sku price seats startsAt endsAt openGroups", toAll},
	{`query > group(id: $group)`, "id groupBuy status members expiresAt", toAll},
	{`query > group(id: $group)`, "viewerReservation", toOwner},
	{`query > share(code: $share)`, "code sharedBy target", toAll},
	{`query > share(code: $share) > target > ... on Group`, "viewerReservation", toOwner},

	// Each of these is run through `nodes` too.
	{`query > node(id: $author) > ... on Author`, authorFields, toAll},
	{`query > node(id: $cookbook) > ... on Cookbook`, cookbookFields, toAll},
	{`query > node(id: $sku) > ... on Sku`, "id price", toAll},
	{`query > node(id: $stock) > ... on Stock`, "id available", toAll},
	{`query > node(id: $stock) > ... on Stock`, "reserved sold", toAdmin},
	{`query > node(id: $cart) > ... on Cart`, "id lines totalQuantity total", toOwner},
	{`query > node(id: $seat) > ... on Reservation`, holdFields, toOwnerOrAdmin},
	{`query > node(id: $groupBuy) > ... on GroupBuy`, "id openGroups", toAll},
	{`query > node(id: $group) > ... on Group`, "id members", toAll},
	{`query > node(id: $group) > ... on Group`, "viewerReservation", toOwner},

	{`subscription > stockChanged(skuId: $sku)`, "available", toAll},
	{`subscription > stockChanged(skuId: $sku)`, "reserved sold", toAdmin},

	// A payload's fields are asked for together, with its userErrors.
	{`mutation > register(input: {handle: $key, name: "New", password: $password})`, "token viewer", toAll},
	{`mutation > signIn(input: {handle: $handle, password: $password})`, "", access{wrongPassword, wrongPassword, wrongPassword, wrongPassword}},
	{`mutation > signInAs(handle: $handle)`, "token viewer", needsAdmin},
	{`mutation > signOut`, "", needsAccount},
	{`mutation > changePassword(input: {currentPassword: $password, newPassword: $password})`, "", access{noAccount, wrongPassword, wrongPassword, wrongPassword}},
	{`mutation > updateProfile(input: {bio: "Changed"})`, "author", changesTheirOwn},
	{`mutation > deleteAccount(id: $author)`, "deletedId", needsOwnerOrAdmin},

	{`mutation > createCookbook(input: {title: "New", category: "soup"})`, "cookbook", needsAccount},
	{`mutation > updateCookbook(input: {id: $cookbook, title: "Changed"})`, "cookbook", needsOwner},
	{`mutation > deleteCookbook(id: $cookbook)`, "deletedId", needsOwnerOrAdmin},
	{`mutation > recordView(cookbookId: $cookbook)`, "", toAll},
	{`mutation > setRecommendations(input: {authorId: $author, cookbookIds: [$cookbook]})`, "", needsAdmin},

	{`mutation > saveSku(input: {code: $key, title: "New", price: "1"})`, "sku", needsAdmin},
	{`mutation > adjustStock(input: {skuId: $sku, delta: 1, idempotencyKey: $key})`, "stock", needsAdmin},
	{`mutation > addToCart(input: {lines: [{skuId: $sku}]})`, "cart", changesTheirOwn},
	{`mutation > updateCartLine(input: {skuId: $inCart, quantity: 2})`, "cart", changesTheirOwn},
	{`mutation > selectCartLines(skuIds: [$inCart], selected: true)`, "cart", changesTheirOwn},
	{`mutation > removeFromCart(skuIds: [$inCart])`, "cart", changesTheirOwn},

	{`mutation > reserveStock(input: {lines: [{skuId: $sku}], idempotencyKey: $key})`, "reservation", needsAccount},
	{`mutation > reserveCart(input: {idempotencyKey: $inCart})`, "reservation", needsAccount}, // Naming it fills the carts.
	{`mutation > extendReservation(id: $hold, until: $later)`, "reservation", needsAdmin},
	{`mutation > confirmReservation(id: $hold)`, "reservation", needsAdmin},
	{`mutation > releaseReservation(id: $hold)`, "reservation", needsOwnerOrAdmin},
	{`mutation > releaseReservation(id: $paid)`, "reservation", needsAdmin},

	{`mutation > createGroupBuy(input: {skuId: $sku, price: "0.50", seats: 3, startsAt: "2020-01-01T00:00:00Z", endsAt: $later})`, "groupBuy", needsAdmin},
	{`mutation > endGroupBuy(id: $groupBuy)`, "groupBuy", needsAdmin},
	{`mutation > joinGroup(input: {groupBuyId: $groupBuy, idempotencyKey: $key})`, "group reservation", needsAccount},
	{`mutation > createShare(targetId: $cookbook)`, "share", needsAccount},
}

// A scene's accounts have no password, so this is what a caller who is let through gets.
const wrongPassword = "WRONG_CREDENTIALS"

func TestAccess(t *testing.T) {
	t.Parallel()
	s := bareSite(t).with("LARDER_RATE_LIMIT=off")
	admin := s.admin(s.serve())
	source, err := os.ReadFile("../schema.graphqls")
	require.NoError(t, err)
	schema := &coverage{gqlparser.MustLoadSchema(&ast.Source{Input: string(source)}), map[*ast.FieldDefinition]bool{}}

	shared := newScene(admin)
	for _, name := range []string{"cookbook", "share", "hold", "inCart", "everyonesHolds"} {
		shared.get(name)
	}
	for _, row := range accessTable {
		routes := []string{row.route}
		if id, isNode := strings.CutPrefix(row.route, "query > node(id: "); isNode {
			routes = append(routes, "query > nodes(ids: ["+strings.Replace(id, ")", "])", 1))
		}
		for _, route := range routes {
			r := trial{schema, strings.Split(route, " > "), strings.Fields(row.fields), row.want}
			if r.steps[0] == "mutation" {
				r.write(t, admin)
			} else {
				r.read(t, shared)
			}
		}
	}
	assert.Empty(t, schema.unasked(), "fields that accessTable lacks")
}

// trial is one row of the table.
type trial struct {
	schema        *coverage
	steps, fields []string
	want          access
}

var roles = []string{"admin", "owner", "stranger", "guest"}

func (a access) of(role string) string {
	return map[string]string{"guest": a.guest, "stranger": a.stranger, "owner": a.owner, "admin": a.admin}[role]
}

// read goes down the roles and then up, so that each follows those who see more and those who see less.
// An answer is kept the second time that it is made, so the third is a kept one. On the way up the
// operation has another name: its answers are made again, from the fragments kept on the way down.
func (r trial) read(t *testing.T, s *scene) {
	upwards := slices.Clone(roles)
	slices.Reverse(upwards)
	for _, field := range r.fields {
		for pass, order := range [][]string{roles, upwards} {
			operation := r.operation(t, s, fmt.Sprint("Pass", pass), field)
			for _, role := range order {
				for range 3 {
					assert.Equal(t, r.want.of(role), r.outcome(s, role, operation, field), "%s: %s", role, operation)
				}
			}
		}
	}
}

// write gives each call a scene of its own, since it may delete or revoke anything there.
func (r trial) write(t *testing.T, admin client) {
	for _, role := range slices.Repeat(roles, 2) {
		s := newScene(admin)
		operation := r.operation(t, s, "Write", append(slices.Clone(r.fields), "userErrors")...)
		assert.Equal(t, r.want.of(role), r.outcome(s, role, operation, r.fields...), "%s: %s", role, operation)
	}
}

// operation asks for fields at the end of the route. Of an object it asks for the id, or else the type's name.
func (r trial) operation(t *testing.T, s *scene, name string, fields ...string) string {
	parent := map[string]*ast.Definition{"query": r.schema.Query, "mutation": r.schema.Mutation, "subscription": r.schema.Subscription}[r.steps[0]]
	enter := func(field string) *ast.Definition {
		definition := parent.Fields.ForName(field)
		require.NotNil(t, definition, "%s.%s", parent.Name, field)
		r.schema.asked[definition] = true
		return r.schema.Types[definition.Type.Name()]
	}
	text := r.steps[0] + " " + name
	for i, step := range r.steps[1:] {
		if typeName, isFragment := strings.CutPrefix(step, "... on "); isFragment {
			parent = r.schema.Types[typeName]
		} else {
			parent = enter(fieldOf(step))
		}
		if i == 0 && r.steps[0] == "mutation" {
			step = "result: " + step
		}
		text += " { " + s.fill(step)
	}
	text += " {"
	for _, field := range fields {
		switch text += " " + field; {
		case field == "userErrors":
			text += " { code field message }"
			userError := enter(field)
			for _, name := range []string{"code", "field", "message"} {
				r.schema.asked[userError.Fields.ForName(name)] = true
			}
		case enter(field).Fields.ForName("id") != nil:
			text += " { id }"
		case enter(field).IsCompositeType():
			text += " { __typename }"
		}
	}
	return text + strings.Repeat(" }", len(r.steps))
}

func fieldOf(step string) string {
	name, _, _ := strings.Cut(step, "(")
	return name
}

// outcome follows the route through the answer, by the first item of each list.
func (r trial) outcome(s *scene, role, operation string, fields ...string) string {
	c := s.caller(role)
	var answer doc
	var err error
	if r.steps[0] == "subscription" {
		answer, err = c.firstEvent(operation)
	} else {
		answer, err = c.try(operation, nil)
	}
	if err != nil {
		code, _, _ := strings.Cut(summary(c.t, err), " ")
		for _, field := range fields {
			if r.find(answer, field).value != nil {
				return code + ", with the data"
			}
		}
		return code
	}
	for _, field := range fields {
		found := r.find(answer, field)
		if found.value == nil {
			return hidden
		}
		if field != "id" {
			found = found.at("id")
		}
		if r.want.of(role) == own && numberOf(found.text("")) == s.numbers[role] {
			return own
		}
	}
	return shown
}

func (r trial) find(answer doc, field string) doc {
	steps := r.steps[1:]
	if r.steps[0] == "mutation" { // The client has opened the payload.
		steps = nil
	}
	for _, step := range append(slices.Clone(steps), field) {
		if strings.HasPrefix(step, "...") {
			continue
		}
		answer = answer.at(fieldOf(step))
		if items, isList := answer.value.([]any); isList {
			answer.value = append(items, nil)[0]
		}
	}
	return answer
}

func numberOf(id string) string {
	_, number, _ := strings.Cut(id, "_")
	return number
}

// firstEvent subscribes by SSE.
func (c client) firstEvent(operation string) (doc, error) {
	body, err := json.Marshal(obj{"query": operation})
	require.NoError(c.t, err)
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.origin+"/graphql", bytes.NewReader(body))
	require.NoError(c.t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	stream, err := c.http.Do(request)
	require.NoError(c.t, err)
	defer stream.Body.Close()
	for events := bufio.NewScanner(stream.Body); events.Scan(); {
		if data, found := strings.CutPrefix(events.Text(), "data:"); found {
			return response{body: []byte(data)}.decode()
		}
	}
	return doc{}, fmt.Errorf("no event came, and the status was %d", stream.StatusCode)
}

// coverage notes which of a schema's fields have been asked for.
type coverage struct {
	*ast.Schema
	asked map[*ast.FieldDefinition]bool
}

func (c *coverage) unasked() (names []string) {
	for _, definition := range c.Types {
		for _, field := range definition.Fields {
			if definition.Kind == ast.Object && !definition.BuiltIn && !strings.HasPrefix(field.Name, "__") && !c.asked[field] {
				names = append(names, definition.Name+"."+field.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// scene is new callers, and the owner's things. It makes each when it is first named.
type scene struct {
	staff   client
	callers map[string]client
	numbers map[string]string // of the callers' accounts
	things  map[string]string
}

func newScene(staff client) *scene {
	return &scene{staff, map[string]client{"guest": staff.as("")}, map[string]string{}, map[string]string{"password": password}}
}

func (s *scene) caller(role string) client {
	if _, made := s.callers[role]; !made {
		handle := map[string]string{"admin": "admin", "owner": s.get("handle"), "stranger": rand.Text()}[role]
		session := s.staff.do(signInAs, obj{"handle": handle})
		s.callers[role], s.numbers[role] = s.staff.as(session.text("token")), numberOf(session.text("viewer.author.id"))
	}
	return s.callers[role]
}

func (s *scene) get(name string) string {
	if _, made := s.things[name]; !made {
		s.things[name] = s.create(name)
	}
	return s.things[name]
}

// fill replaces each $name with a GraphQL string.
func (s *scene) fill(text string) string {
	return os.Expand(text, func(name string) string { return strconv.Quote(s.get(name)) })
}

func (s *scene) create(name string) string {
	const picture = "https://example.com/a.png"
	mutate := func(c client, call, object, field string) string {
		return c.do(mutation("", s.fill(call), object+" { "+field+" }"), nil).text(object + "." + field)
	}
	hold := func(role string) string {
		return mutate(s.caller(role), `reserveStock(input: {lines: [{skuId: $sku, cookbookId: $referral}], idempotencyKey: "`+rand.Text()+`"})`, "reservation", "id")
	}
	cookbook := func(c client) string {
		return c.publish(obj{"coverUrl": picture, "imageUrls": []string{picture}, "videoUrl": picture, "skuIds": []string{s.get("sku")},
			"foods": []obj{{"name": "Rice", "tag": "rice"}}, "steps": []obj{{"text": "Boil.", "imageUrl": picture}}})
	}
	switch name {
	case "handle", "code", "key":
		return rand.Text()
	case "later":
		return time.Now().Add(time.Hour).Format(time.RFC3339)
	case "author":
		s.caller("owner").do(updateProfile, obj{"avatarUrl": picture})
		return "author_" + s.numbers["owner"]
	case "cookbook":
		return cookbook(s.caller("owner"))
	case "referral": // Nobody is their own referrer.
		return cookbook(s.staff.user("referrer"))
	case "sku":
		return s.staff.product(s.get("code"), 100, obj{"imageUrls": []string{picture}, "videoUrl": picture, "tags": []string{"rice"}, "promotion": obj{"buy": 2, "free": 1},
			"purchaseLimit": 100})
	case "stock":
		return s.staff.query(`{ stock(skuId: %q) { id } }`, s.get("sku")).text("stock.id")
	case "inCart":
		for _, role := range roles[:3] {
			s.caller(role).do(addToCart, lines(obj{"skuId": s.get("sku"), "cookbookId": s.get("referral")}))
		}
		return s.get("sku")
	case "cart":
		return s.caller("owner").query(`{ cart { id } }`).text("cart.id")
	case "hold":
		return hold("owner")
	case "everyonesHolds":
		return hold("stranger") + hold("admin")
	case "paid":
		return mutate(s.staff, `confirmReservation(id: $hold)`, "reservation", "id")
	case "groupBuy":
		return mutate(s.staff, `createGroupBuy(input: {skuId: $sku, price: "0.50", seats: 3, startsAt: "2020-01-01T00:00:00Z", endsAt: $later})`, "groupBuy", "id")
	case "seat":
		return mutate(s.caller("owner"), `joinGroup(input: {groupBuyId: $groupBuy, idempotencyKey: $key})`, "reservation", "id")
	case "group":
		return s.staff.query(`{ reservation(id: %q) { group { id } } }`, s.get("seat")).text("reservation.group.id")
	case "share":
		return mutate(s.caller("owner"), `createShare(targetId: $group)`, "share", "code")
	}
	s.staff.t.Fatalf("a scene has no $%s", name)
	return ""
}
