package e2e

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
)

// No recorded query selects a cursor or a new id: a later release must accept the old ones, but may issue others.
const (
	fixtureCookbookFields = `id title summary category coverUrl imageUrls videoUrl foods { name amount tag } steps { text imageUrl }
		author { id } skus { code } pinnedSkuIds viewCount version createdAt updatedAt`
	fixtureSkuFields = `id code title description imageUrls videoUrl tags price { amount currency } promotion { buy free } onSale version
		stock { available reserved sold } groupBuy { id }`
	fixtureReservationFields = `id status buyer { id } total { amount } group { id } createdAt updatedAt expiresAt
		lines { sku { code } quantity freeQuantity unitPrice { amount } referrer { id } }`
	fixtureViewerQuery = `{ viewer { id isAdmin author { id handle name bio avatarUrl createdAt } reservations(first: 50) { nodes { id } } } ` + cartFields + ` }`

	// fixtureEscapedText has the characters that JSON encoders escape differently, which would change an idempotency hash.
	fixtureEscapedText = "红烧肉 🍲 <b>&\"\\/\u2028é"
)

// fixtureScenario writes a fixture's data through the API, and collects the requests of its transcript.
type fixtureScenario struct {
	requests []recordedRequest

	guest, admin, mei, wechatUser, buyer client
	soyID, teaID, riceID                 string
	pinnedCookbookID, matchedCookbookID  string
	shareCode                            string
}

func populateFixture(s site) []recordedRequest {
	f := &fixtureScenario{}
	adminToken := strings.TrimSpace(s.runRelease("token", "admin", "--admin").succeeds())
	runServer := func(reservationTTL string, steps ...func()) {
		server := s.runRelease("serve", "--reservation-ttl", reservationTTL)
		f.guest = server.guest()
		f.admin, f.mei, f.wechatUser, f.buyer = f.guest.as(adminToken), f.mei.via(f.guest), f.wechatUser.via(f.guest), f.buyer.via(f.guest)
		for _, step := range steps {
			step()
		}
		server.terminate()
		server.succeeds()
	}
	runServer("2s", f.createAccounts, f.createProducts, f.createCookbooks, f.createExpiredReservation)
	const twoHundredYears = "1752000h"
	runServer(twoHundredYears, f.createCarts, f.createReservations, f.createGroups, f.createDeletedRows, f.createFeeds, f.recordCursors)
	f.recordFinalRequests()
	return f.requests
}

func (f *fixtureScenario) addRequest(phase, name string, caller client, operation string, variables obj, expectedErrors string) {
	f.requests = append(f.requests, recordedRequest{
		Phase: phase, Name: name, Token: caller.token, Operation: operation, Variables: variables, ExpectedErrors: expectedErrors,
	})
}

func (f *fixtureScenario) addRead(name string, caller client, format string, args ...any) {
	f.addRequest(readPhase, name, caller, fmt.Sprintf(format, args...), nil, "")
}

// addWrite adds a request that is first sent after the fixture is restored.
func (f *fixtureScenario) addWrite(name string, caller client, operation string, variables obj) {
	f.addRequest(writePhase, name, caller, operation, variables, "")
}

// sendWithKey sends a mutation with name as its idempotency key, and adds its retry.
func (f *fixtureScenario) sendWithKey(name string, caller client, operation string, input obj) doc {
	input = keyed(input, obj{"idempotencyKey": name})
	f.addRequest(retryPhase, name, caller, operation, input, "")
	return caller.do(operation, input)
}

// addConflict adds a request that reuses the last key with other input.
func (f *fixtureScenario) addConflict(changedFields obj) {
	request := f.requests[len(f.requests)-1]
	request.Name, request.Variables, request.ExpectedErrors = request.Name+", with other input", keyed(request.Variables, changedFields), "CONFLICT input.idempotencyKey"
	f.requests = append(f.requests, request)
}

func (f *fixtureScenario) createAccounts() {
	f.mei = f.guest.as(f.guest.do(register, obj{"handle": "Méi", "name": fixtureEscapedText, "password": password}).text("token"))
	f.mei.do(updateProfile, obj{"bio": "Cooks daily.", "avatarUrl": "https://example.com/mei.png"})
	f.wechatUser, f.buyer = f.admin.user("wx:oAbC"), f.admin.user("Buyer")
	signedOut := f.admin.user("Buyer")
	signedOut.do(signOut, nil)

	for _, caller := range []client{f.admin, f.mei, f.wechatUser, f.buyer} {
		f.addRead("the token and cart of "+caller.authorID(), caller, fixtureViewerQuery)
	}
	f.addRequest(readPhase, "a revoked token", signedOut, `{ viewer { id } }`, nil, "UNAUTHENTICATED")
	f.addRead("handles", f.guest, `{ folded: authorByHandle(handle: "MÉI") { id } exact: authorByHandle(handle: "wx:oAbC") { id handle } }`)

	signInWithoutToken := withInput("signIn", "SignInInput", "viewer { id }")
	signInAsWithoutToken := mutation("($handle: String!)", "signInAs(handle: $handle)", "viewer { id author { handle } }")
	f.addWrite("the stored password", f.guest, signInWithoutToken, obj{"handle": "méi", "password": password})
	f.addRequest(writePhase, "a wrong password", f.guest, signInWithoutToken, obj{"handle": "méi", "password": "wrong password"}, "WRONG_CREDENTIALS")
	f.addWrite("a mixed-case handle with a colon", f.admin, signInAsWithoutToken, obj{"handle": "wx:oAbC"})
	f.addWrite("a handle in another case", f.admin, signInAsWithoutToken, obj{"handle": "BUYER"})
}

func (f *fixtureScenario) createProducts() {
	f.soyID = f.admin.product("SOY", 100, obj{"title": "生抽", "description": fixtureEscapedText, "price": "16.80", "tags": []string{"Soy", "sauce"},
		"imageUrls": []string{"https://example.com/soy.png"}, "videoUrl": "https://example.com/soy.mp4", "promotion": obj{"buy": 2, "free": 1}})
	f.teaID, f.riceID = f.admin.product("TEA", 100, obj{"tags": []string{"tea"}}), f.admin.product("RICE", 5000, obj{"price": "2.50"})
	f.admin.product("NEVER-ON-SALE", 7, obj{"onSale": false})
	f.admin.product("OFF-SALE-UNSOLD", 3, nil)
	f.admin.do(saveSku, obj{"code": "OFF-SALE-UNSOLD", "onSale": false})

	f.sendWithKey("adjustStock: add", f.admin, adjustStock, obj{"skuId": f.teaID, "delta": 20})
	f.sendWithKey("adjustStock: remove "+fixtureEscapedText, f.admin, adjustStock, obj{"skuId": f.teaID, "delta": -5})
	f.addConflict(obj{"delta": -6})

	f.addRead("every product", f.admin, `{ skus(onSale: null) { nodes { %s } } }`, fixtureSkuFields)
	f.addRead("products on sale", f.guest, `{ skus { nodes { code stock { available } } } tagged: skus(tag: "soy") { nodes { code } } }`)
	f.addRead("a product taken off sale before any order", f.guest, `{ skuByCode(code: "OFF-SALE-UNSOLD") { onSale stock { available } } }`)
}

func (f *fixtureScenario) createCookbooks() {
	f.sendWithKey("createCookbook: required fields", f.mei, createCookbook, draft(nil))
	f.addConflict(obj{"title": "Another title"})
	f.sendWithKey("createCookbook: nulls", f.mei, createCookbook, draft(obj{"coverUrl": nil, "videoUrl": nil, "skuIds": nil}))
	f.sendWithKey("createCookbook: empty lists", f.mei, createCookbook, draft(obj{"imageUrls": []string{}, "foods": []obj{}, "steps": []obj{}, "skuIds": []string{}}))
	f.pinnedCookbookID = f.sendWithKey("createCookbook: every field", f.mei, createCookbook, obj{
		"title": fixtureEscapedText, "summary": " Two\nlines\t", "category": "家常菜", "coverUrl": "https://example.com/cover.png?a=1&b=2",
		"imageUrls": []string{"https://example.com/1.png", "https://example.com/2.png"}, "videoUrl": "https://example.com/video.mp4",
		"foods":  []obj{{"name": "生抽", "amount": "2 tbsp", "tag": "Soy"}, {"name": "Water"}},
		"steps":  []obj{{"text": "Stir.", "imageUrl": "https://example.com/step.png"}, {"text": "Serve."}},
		"skuIds": []string{f.teaID, f.soyID},
	}).text("cookbook.id")
	f.matchedCookbookID = f.sendWithKey("createCookbook: edited afterwards", f.wechatUser, createCookbook,
		draft(obj{"foods": []obj{{"name": "Tea", "tag": "tea"}}})).text("cookbook.id")
	f.wechatUser.do(updateCookbook, obj{"id": f.matchedCookbookID, "title": "Tea eggs"})
	f.shareCode = f.wechatUser.do(createShare, obj{"id": f.soyID}).text("share.code")
	f.addShareRead("a product's share", f.shareCode)
	f.addShareRead("a cookbook's share", f.buyer.do(createShare, obj{"id": f.pinnedCookbookID}).text("share.code"))

	f.addRead("every cookbook", f.guest, `{ feed { totalCount nodes { %s } } categories { name cookbookCount }
		cookbookPage(category: "breakfast", number: 2, size: 2) { nodes { id } pageCount totalCount } }`, fixtureCookbookFields)
	f.addWrite("the same share again", f.wechatUser, createShare, obj{"id": f.soyID})
	f.addWrite("an edit of a stored version", f.mei, updateCookbook, obj{"id": f.pinnedCookbookID, "version": 1, "summary": "Edited"})
	f.addWrite("a new cookbook", f.mei, withInput("createCookbook", "CreateCookbookInput", "cookbook { author { cookbooks { totalCount nodes { title } } } }"), draft(nil))
}

func (f *fixtureScenario) addShareRead(name, code string) {
	f.addRead(name, f.guest, `{ share(code: %q) { code sharedBy { id } target { __typename ... on Node { id } } } }`, code)
}

func (f *fixtureScenario) createExpiredReservation() {
	reservation := obj{"id": f.sendWithKey("reserveStock: expired", f.buyer, reserveStock, lines(line(f.teaID, 1))).text("reservation.id")}
	reaches(f.guest.t, "EXPIRED", func() string { return f.admin.statusOf(reservation) })
}

// buildReferredLines returns a line for each combination of LineInput's optional fields.
func (f *fixtureScenario) buildReferredLines() []obj {
	return []obj{
		{"skuId": f.riceID, "cookbookId": nil, "shareCode": nil},
		{"skuId": f.teaID, "cookbookId": f.matchedCookbookID},
		{"skuId": f.soyID, "shareCode": f.shareCode},
		{"skuId": f.soyID, "quantity": 2, "cookbookId": f.pinnedCookbookID, "shareCode": f.shareCode},
	}
}

func (f *fixtureScenario) createCarts() {
	f.sendWithKey("addToCart: required fields", f.mei, addToCart, lines(obj{"skuId": f.teaID}))
	f.addConflict(obj{"skipUnavailable": true})
	f.sendWithKey("addToCart: no lines", f.mei, addToCart, obj{"lines": []obj{}})
	f.sendWithKey("addToCart: every field", f.buyer, addToCart, obj{"lines": f.buildReferredLines(), "skipUnavailable": true})
	f.buyer.do(updateCartLine, obj{"skuId": f.riceID, "selected": false})

	const name, skippedLine = "addToCart: a skipped line", "NOT_FOUND input.lines.1.skuId"
	input := obj{"lines": []obj{line(f.riceID, 2), line("sku_999", 1)}, "skipUnavailable": true, "idempotencyKey": name}
	require.Equal(f.guest.t, skippedLine, f.mei.refusal(addToCart, input))
	f.addRequest(retryPhase, name, f.mei, addToCart, input, skippedLine)
}

func (f *fixtureScenario) createReservations() {
	reserve := func(name string, caller client, operation string, input obj) obj {
		return obj{"id": f.sendWithKey(name, caller, operation, input).text("reservation.id")}
	}
	held := reserve("reserveStock: required fields", f.buyer, reserveStock, lines(obj{"skuId": f.teaID}))
	f.addConflict(obj{"expectedTotal": "1.00"})
	confirmed := reserve("reserveStock: every field", f.buyer, reserveStock, obj{"lines": f.buildReferredLines(), "expectedTotal": "53.90"})
	f.admin.do(confirmReservation, confirmed)
	f.buyer.do(releaseReservation, reserve("reserveStock: a numeric total", f.buyer, reserveStock, obj{"lines": []obj{line(f.riceID, 1)}, "expectedTotal": 2.5}))
	extended := reserve("reserveStock: a null total", f.buyer, reserveStock, obj{"lines": []obj{line(f.teaID, 2)}, "expectedTotal": nil})
	f.admin.do(extendReservation, obj{"id": extended["id"], "until": farFuture})
	reserve("reserveStock: the buyer's own cookbook", f.mei, reserveStock, lines(obj{"skuId": f.riceID, "cookbookId": f.pinnedCookbookID}))
	reserve("reserveStock: the largest quantity", f.wechatUser, reserveStock, lines(line(f.riceID, 999)))
	fromCart := reserve("reserveCart: required fields", f.buyer, reserveCart, nil)
	f.addConflict(obj{"expectedTotal": "1"})
	f.admin.do(confirmReservation, reserve("reserveCart: every field", f.mei, reserveCart, obj{"expectedTotal": "6"}))

	offSaleID := f.admin.product("OFF-SALE-SOLD", 3, nil)
	f.sendWithKey("addToCart: later off sale", f.mei, addToCart, lines(line(offSaleID, 1)))
	reserve("reserveStock: later off sale", f.mei, reserveStock, lines(line(offSaleID, 1)))
	f.admin.do(saveSku, obj{"code": "OFF-SALE-SOLD", "onSale": false})
	f.addRead("a product taken off sale after an order", f.guest, `{ sku(id: %q) { onSale stock { available } } }`, offSaleID)

	f.addRead("every reservation", f.admin, `{ changedReservations(first: 50) { nodes { %s } } }`, fixtureReservationFields)
	f.addWrite("a release of a hold", f.buyer, releaseReservation, held)
	f.addWrite("a refund", f.admin, releaseReservation, confirmed)
	f.addWrite("a confirmation of a cart's hold", f.admin, confirmReservation, fromCart)
	f.addRequest(writePhase, "a buyer's release of an extended hold", f.buyer, releaseReservation, extended, "FORBIDDEN")
	f.addWrite("a new reservation", f.buyer, withInput("reserveStock", "ReserveStockInput", "reservation { status total { amount } }"), keyed(lines(line(f.soyID, 2))))
}

func (f *fixtureScenario) createGroups() {
	join := func(name string, caller client, inputs ...obj) (group, reservation obj) {
		payload := f.sendWithKey(name, caller, joinGroup, keyed(inputs...))
		return obj{"groupId": payload.text("group.id")}, obj{"id": payload.text("reservation.id")}
	}
	shortOffer := f.admin.offer(f.teaID, obj{"groupSeconds": 2})
	failedGroup, failedSeat := join("joinGroup: a group that fails", f.buyer, shortOffer)
	reaches(f.guest.t, "RELEASED", func() string { return f.admin.statusOf(failedSeat) })
	f.admin.do(endGroupBuy, obj{"id": shortOffer["groupBuyId"]})

	offer := f.admin.offer(f.soyID, obj{"price": "9.90"})
	formedGroup, firstSeat := join("joinGroup: required fields", f.buyer, offer)
	f.addConflict(obj{"shareCode": f.shareCode})
	groupShareCode := f.buyer.do(createShare, obj{"id": formedGroup["groupId"]}).text("share.code")
	_, secondSeat := join("joinGroup: every field", f.mei, offer, formedGroup, obj{"shareCode": groupShareCode})
	f.admin.do(confirmReservation, firstSeat)
	f.admin.do(confirmReservation, secondSeat)
	fullGroup, paidSeat := join("joinGroup: a share", f.mei, offer, obj{"groupId": nil, "shareCode": f.shareCode})
	f.admin.do(confirmReservation, paidSeat)
	_, heldSeat := join("joinGroup: a group", f.wechatUser, offer, fullGroup, obj{"shareCode": nil})
	openGroup, _ := join("joinGroup: a group with a free seat", f.wechatUser, offer)
	futureOffer := f.admin.offer(f.riceID, obj{"startsAt": "2998-01-01T00:00:00Z"})

	f.addRead("every group", f.mei, `{ nodes(ids: [%q, %q, %q, %q]) { ... on Group { id status groupBuy { id } members { id } viewerReservation { id } expiresAt } } }`,
		failedGroup["groupId"], formedGroup["groupId"], fullGroup["groupId"], openGroup["groupId"])
	f.addRead("every group buy", f.admin, `{ nodes(ids: [%q, %q, %q]) { ... on GroupBuy { id sku { code } price { amount } seats startsAt endsAt openGroups { id } } } }`,
		shortOffer["groupBuyId"], offer["groupBuyId"], futureOffer["groupBuyId"])
	f.addShareRead("a group's share", groupShareCode)
	f.addWrite("a confirmation that forms a group", f.admin, mutation("($id: ID!)", "confirmReservation(id: $id)", "reservation { group { status } }"), heldSeat)
	f.addWrite("a seat in a stored group", f.buyer, withInput("joinGroup", "JoinGroupInput", "group { id members { id } }"), keyed(offer, openGroup))
	f.addWrite("a new group", f.buyer, withInput("joinGroup", "JoinGroupInput", "group { status members { id } }"), keyed(offer))
}

func (f *fixtureScenario) createDeletedRows() {
	deletedUser := f.admin.user("wx:GoNe")
	authorID, cookbookID := deletedUser.authorID(), deletedUser.publish(obj{"skuIds": []string{f.teaID}})
	f.addShareRead("a deleted cookbook's share", f.mei.do(createShare, obj{"id": cookbookID}).text("share.code"))
	referredLines := lines(obj{"skuId": f.teaID, "cookbookId": cookbookID})
	f.sendWithKey("addToCart: a cookbook deleted afterwards", f.wechatUser, addToCart, referredLines)
	f.sendWithKey("reserveStock: a cookbook deleted afterwards", f.wechatUser, reserveStock, referredLines)
	f.admin.do(confirmReservation, deletedUser.hold(f.teaID, 1))
	deletedUser.do(deleteAccount, obj{"id": authorID})

	f.addRequest(readPhase, "a deleted account's token", deletedUser, `{ viewer { id } }`, nil, "UNAUTHENTICATED")
	f.addRead("a deleted account", f.guest, `{ author(id: %q) { id handle name } authorByHandle(handle: "wx:GoNe") { id } cookbook(id: %q) { id } }`, authorID, cookbookID)
}

func (f *fixtureScenario) createFeeds() {
	f.admin.do(setRecommendations, obj{"authorId": f.buyer.authorID(), "cookbookIds": []string{"cookbook_2", "cookbook_1"}})
	f.buyer.do(recordView, obj{"id": "cookbook_3"})
	reaches(f.guest.t, "cookbook_3 1", func() string {
		return f.guest.query(`{ feed(order: POPULAR) { nodes { id viewCount } } }`).row("feed.nodes.0.id", "feed.nodes.0.viewCount")
	})
	f.addRead("the ranking", f.guest, `{ feed(order: POPULAR) { nodes { id } } }`)
}

func (f *fixtureScenario) recordCursors() {
	// Each template has a %s for the arguments, and one for the selection.
	addCursor := func(caller client, path, template string) {
		cursor := caller.query(template, "first: 1", "nodes { id } pageInfo { endCursor }").text(path + ".pageInfo.endCursor")
		f.addRead("a cursor of "+path, caller, template, fmt.Sprintf("first: 3, after: %q", cursor), "nodes { id } pageInfo { hasNextPage hasPreviousPage }")
	}
	addCursor(f.guest, "feed", `{ feed(%s) { %s } }`)
	addCursor(f.guest, "popular", `{ popular: feed(order: POPULAR, %s) { %s } }`)
	addCursor(f.buyer, "forYou", `{ forYou: feed(order: FOR_YOU, %s) { %s } }`)
	addCursor(f.guest, "cookbooks", `{ cookbooks(category: "breakfast", %s) { %s } }`)
	addCursor(f.guest, "authorByHandle.cookbooks", `{ authorByHandle(handle: "méi") { cookbooks(%s) { %s } } }`)
	addCursor(f.guest, "skus", `{ skus(%s) { %s } }`)
	addCursor(f.admin, "offSale", `{ offSale: skus(onSale: false, %s) { %s } }`)
	addCursor(f.buyer, "viewer.reservations", `{ viewer { reservations(%s) { %s } } }`)
	addCursor(f.admin, "changedReservations", `{ changedReservations(%s) { %s } }`)

	cursor := f.admin.query(`{ changedReservations(first: 100) { pageInfo { endCursor } } }`).text("changedReservations.pageInfo.endCursor")
	poll := fmt.Sprintf(`{ changedReservations(after: %q) { nodes { status buyer { id } total { amount } } } }`, cursor)
	f.addRequest(readPhase, "the order system's last cursor", f.admin, poll, nil, "")
	f.addWrite("the changes since the order system's last cursor", f.admin, poll, nil)
}

func (f *fixtureScenario) recordFinalRequests() {
	f.addWrite("the stock after the writes", f.admin, `{ skus(onSale: null) { nodes { code stock { available reserved sold } } } }`, nil)
	f.addWrite("the cart after its confirmation", f.buyer, "{ "+cartFields+" }", nil)
}
