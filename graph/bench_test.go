package graph_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/testkit"
)

const card = `fragment Card on Cookbook {
	id title summary coverUrl createdAt author { id name avatarUrl }
	skus { id title price { amount currency } stock { available } }
}`

// BenchmarkAnswer measures warm reads with no HTTP, from 64 callers for each
// core. With `-cpu 1,2` it shows how they scale. It uses the Redis in
// LARDER_TEST_REDIS_URL if there is one, since miniredis takes this process's time.
func BenchmarkAnswer(b *testing.B) {
	const cookbooks = 5000
	engines := testkit.Embedded(b)
	if address := os.Getenv("LARDER_TEST_REDIS_URL"); address != "" {
		engines.RedisURL, engines.Namespace = address, fmt.Sprint("bench", rand.Uint64())
	}
	s := serve(engines.Shop(b, func(o *cache.Options) { o.MemoryBytes = 512 << 20 }))
	s.stock(b, 500, 500, cookbooks)
	token := s.token(b, "cook1")

	feed := encode(b, object{"query": `{ feed { nodes { ...Card } pageInfo { endCursor } } }` + card})
	withCart := encode(b, object{"query": `{ feed { nodes { ...Card } } viewer { cart { totalQuantity } } }` + card})
	cards := encode(b, `query ($ids: [ID!]!) { nodes(ids: $ids) { ...Card } }`+card)
	for _, scenario := range []struct {
		name, token string
		request     func(buffer []byte) []byte
	}{
		{"hot", "", func([]byte) []byte { return feed }},
		{"signed-in", token, func([]byte) []byte { return withCart }},
		{"unique", "", func(request []byte) []byte {
			request = fmt.Appendf(request[:0], `{"query":%s,"variables":{"ids":[`, cards)
			for range 20 {
				request = fmt.Appendf(request, `"cookbook_%d",`, 1+rand.IntN(cookbooks))
			}
			return append(request[:len(request)-1], "]}}"...)
		}},
	} {
		run := func(more func() bool) {
			var request []byte
			for buffer := new(bytes.Buffer); more(); buffer.Reset() {
				request = scenario.request(request)
				answer, err := s.executor.Answer(context.Background(), scenario.token, graph.Message{Bytes: request, Decode: decode}, buffer)
				if err != nil || !bytes.HasPrefix(answer.Body, []byte(`{"data":{`)) {
					require.FailNow(b, "a request failed", "%v %v", err, answer)
				}
				answer.Reservation.Release()
			}
		}
		warmUps := 2000
		run(func() bool { warmUps--; return warmUps > 0 })
		b.Run(scenario.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(64)
			b.RunParallel(func(pb *testing.PB) { run(pb.Next) })
		})
	}
}
