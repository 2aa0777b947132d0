package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type obj = map[string]any

const password = "correct horse"

// The mutations. Each takes its input, or else its arguments, as one obj.
var (
	register        = withInput("register", "RegisterInput", "token viewer { id isAdmin author { id handle name } }")
	signIn          = withInput("signIn", "SignInInput", "token viewer { isAdmin author { id } }")
	signInAs        = mutation("($handle: String!, $name: String)", "signInAs(handle: $handle, name: $name)", "token viewer { author { id name } }")
	signOut         = mutation("", "signOut", "")
	changePassword  = withInput("changePassword", "ChangePasswordInput", "")
	updateProfile   = withInput("updateProfile", "UpdateProfileInput", "author { name bio avatarUrl }")
	deleteAccount   = mutation("($id: ID!)", "deleteAccount(id: $id)", "deletedId")
	createCookbook  = withInput("createCookbook", "CreateCookbookInput", "cookbook { id version }")
	updateCookbook  = withInput("updateCookbook", "UpdateCookbookInput", "cookbook { version title summary coverUrl pinnedSkuIds }")
	deleteCookbook  = mutation("($id: ID!)", "deleteCookbook(id: $id)", "deletedId")
	saveSku         = withInput("saveSku", "SaveSkuInput", "sku { id version price { amount currency } promotion { buy free } }")
	adjustStock     = withInput("adjustStock", "AdjustStockInput", "stock { available }")
	addToCart       = withInput("addToCart", "AddToCartInput", cartFields)
	updateCartLine  = withInput("updateCartLine", "UpdateCartLineInput", cartFields)
	selectCartLines = mutation("($skuIds: [ID!]!, $selected: Boolean!)", "selectCartLines(skuIds: $skuIds, selected: $selected)", cartFields)
	removeFromCart  = mutation("($skuIds: [ID!]!)", "removeFromCart(skuIds: $skuIds)", cartFields)
)

const cartFields = `cart { id totalQuantity total { amount }
	lines { id sku { code } quantity freeQuantity selected status subtotal { amount } referrer { handle } } }`

func mutation(variables, call, selection string) string {
	return fmt.Sprintf("mutation%s { result: %s { %s userErrors { code field message } } }", variables, call, selection)
}

func withInput(name, inputType, selection string) string {
	return mutation("($input: "+inputType+"!)", name+"(input: $input)", selection)
}

// client is one caller of one server.
type client struct {
	t             *testing.T
	http          *http.Client
	origin, token string
}

func (c client) as(token string) client {
	c.token = token
	return c
}

// via returns the same caller on another's server.
func (c client) via(other client) client { return other.as(c.token) }

type response struct {
	status int
	header http.Header
	body   []byte
}

// fetch sends JSON unless headers, which are names and values in turn, say otherwise.
func (c client) fetch(method, path string, body []byte, headers ...string) (response, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.origin+path, bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := c.http.Do(request)
	if err != nil {
		return response{}, err
	}
	body, err = io.ReadAll(answer.Body)
	return response{answer.StatusCode, answer.Header, body}, errors.Join(err, answer.Body.Close())
}

func (c client) get(path string) response {
	c.t.Helper()
	r, err := c.fetch(http.MethodGet, path, nil)
	require.NoError(c.t, err)
	return r
}

// problem is an answer's errors or user errors.
type problem struct {
	// summary is such as "FORBIDDEN" or "INVALID input.title".
	summary  string
	messages []string
}

func (p problem) Error() string { return fmt.Sprint(p.summary, p.messages) }

// try returns a query's data or a mutation's payload. Any goroutine may call it.
func (c client) try(operation string, variables obj) (doc, error) {
	if strings.Contains(operation, "($input:") {
		variables = obj{"input": variables}
	}
	body, err := json.Marshal(obj{"query": operation, "variables": variables})
	if err != nil {
		return doc{}, err
	}
	r, err := c.fetch(http.MethodPost, "/graphql", body)
	if err != nil {
		return doc{}, err
	}
	return r.decode()
}

func (r response) decode() (doc, error) {
	var answer doc
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.UseNumber()
	if err := decoder.Decode(&answer.value); err != nil {
		return answer, fmt.Errorf("%w in %q", err, r.body)
	}
	data := answer.at("data")
	if codes := answer.texts("errors.extensions.code"); len(codes) > 0 {
		return data, problem{strings.Join(codes, ", "), answer.texts("errors.message")}
	}
	if payload := data.at("result"); payload.value != nil {
		data = payload
	}
	var refusals []string
	for _, refusal := range data.each("userErrors") {
		refusals = append(refusals, strings.TrimSpace(refusal.text("code")+" "+strings.Join(refusal.texts("field"), ".")))
	}
	if len(refusals) > 0 {
		return data, problem{strings.Join(refusals, ", "), data.texts("userErrors.message")}
	}
	return data, nil
}

// do runs an operation that must succeed.
func (c client) do(operation string, variables obj) doc {
	c.t.Helper()
	data, err := c.try(operation, variables)
	require.NoError(c.t, err)
	return data
}

func (c client) query(format string, args ...any) doc {
	c.t.Helper()
	return c.do(fmt.Sprintf(format, args...), nil)
}

// refusal returns the summary of an operation's problem, or "" if it succeeded.
func (c client) refusal(operation string, variables obj) string {
	c.t.Helper()
	_, err := c.try(operation, variables)
	return summary(c.t, err)
}

func summary(t *testing.T, err error) string {
	t.Helper()
	if p, ok := errors.AsType[problem](err); ok {
		require.NotContains(t, p.messages, "")
		return p.summary
	}
	require.NoError(t, err)
	return ""
}

// user has an admin sign someone in, which spares the cost of a password.
func (c client) user(handle string) client {
	return c.as(c.do(signInAs, obj{"handle": handle}).text("token"))
}

func (c client) authorID() string {
	return c.query(`{ viewer { author { id } } }`).text("viewer.author.id")
}

func draft(fields obj) obj {
	input := obj{"title": "Congee", "category": "breakfast"}
	maps.Copy(input, fields)
	return input
}

func (c client) publish(fields obj) string {
	c.t.Helper()
	return c.do(createCookbook, draft(fields)).text("cookbook.id")
}

// product has an admin create a product with some units in stock.
func (c client) product(code string, units int, fields obj) string {
	c.t.Helper()
	input := obj{"code": code, "title": code, "price": "1.00"}
	maps.Copy(input, fields)
	id := c.do(saveSku, input).text("sku.id")
	c.do(adjustStock, adjustment(id, units))
	return id
}

func adjustment(skuID string, delta any) obj {
	return obj{"skuId": skuID, "delta": delta, "idempotencyKey": rand.Text()}
}

func line(skuID string, quantity any) obj { return obj{"skuId": skuID, "quantity": quantity} }

func lines(lines ...obj) obj { return obj{"lines": lines} }
