package graph_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/resolvers"
)

type object = map[string]any

// server is an executor with no HTTP in front.
type server struct {
	*shop.Shop
	executor *graph.Executor
}

func serve(s *shop.Shop) server { return server{s, graph.NewExecutor(s, resolvers.New(s))} }

func encode(t testing.TB, value any) []byte {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return encoded
}

func decode(body []byte) (request graph.Request, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	return request, decoder.Decode(&request)
}

func (s server) ask(t testing.TB, token, query string, variables object) string {
	return s.askIn(context.Background(), t, token, query, variables)
}

func (s server) askIn(ctx context.Context, t testing.TB, token, query string, variables object) string {
	message := graph.Message{Bytes: encode(t, object{"query": query, "variables": variables}), Decode: decode}
	answer, err := s.executor.Answer(ctx, token, message, new(bytes.Buffer))
	if err != nil {
		answer = s.executor.Refuse(ctx, err)
	}
	defer answer.Reservation.Release()
	return string(answer.Body)
}

func (s server) token(t testing.TB, handle string) string {
	session, err := s.Accounts.Grant(t.Context(), accounts.Grant{Handle: handle, Admin: handle == "admin"})
	require.NoError(t, err)
	return session.Token
}

var (
	tags       = []string{"soy", "rice", "tofu", "蛋"}
	categories = []string{"soup", "Dinner", "甜点"}
)

// neverOnSaleID is the small shop's product that only admins see, until a write puts it on sale.
const neverOnSaleID = smallSkus

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// stock fills the shop. The authors' handles are cook1 and so on, and half of the cookbooks match products by tag.
func (s server) stock(t testing.TB, authors, skus, cookbooks int) {
	r := rand.New(rand.NewPCG(1, 2))
	load := func(kind string, count int, line func(id int) object) {
		var file bytes.Buffer
		for id := 1; id <= count; id++ {
			file.Write(append(encode(t, line(id)), '\n'))
		}
		_, err := s.Import(t.Context(), kind, func(string) (io.Reader, error) { return bytes.NewReader(file.Bytes()), nil })
		require.NoError(t, err)
	}
	load("authors", authors, func(id int) object {
		return object{"id": id, "handle": fmt.Sprint("cook", id), "name": fmt.Sprint("厨师 \"", id, "\" 🍲")}
	})
	load("skus", skus, func(id int) object {
		return object{"id": id, "code": fmt.Sprint("SKU-", id), "title": fmt.Sprint("Product ", id), "price": id, "stock": 10, "tags": []string{pick(r, tags...)},
			"onSale": id != neverOnSaleID || skus != smallSkus}
	})
	load("cookbooks", cookbooks, func(id int) object {
		line := object{
			"id": id, "authorId": 1 + r.IntN(authors), "title": fmt.Sprint("Recipe ", id), "category": pick(r, categories...),
			"summary": strings.Repeat("Simmer. ", 10), "steps": []object{{"text": "Stir."}}, "foods": []object{{"name": "food", "tag": pick(r, tags...)}},
		}
		if id%2 == 0 || skus > 100 {
			line["skuIds"] = []int{1 + r.IntN(skus), 1 + r.IntN(skus), 1 + r.IntN(skus)}
		}
		return line
	})
}
