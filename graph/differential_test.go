package graph_test

import (
	"encoding/json"
	"errors"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/testkit"
)

var (
	seed  = flag.Uint64("differential.seed", 1, "seed of the documents, callers and writes")
	steps = flag.Int("differential.steps", 1200, "requests to compare on each set of engines")
)

func TestEveryAnswerEqualsThatOfAServerWithNoCaches(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, engines testkit.Engines) {
		roomy := serve(engines.Shop(t))
		cramped := serve(engines.Shop(t, func(o *cache.Options) { o.MemoryBytes = 200 << 10 }))
		plain := serve(engines.Shop(t, func(o *cache.Options) { o.Off = true }))
		roomy.stock(t, smallAuthors, smallSkus, smallCookbooks)
		callers := []string{"", roomy.token(t, "cook1"), roomy.token(t, "cook2"), roomy.token(t, "admin")}

		r := rand.New(rand.NewPCG(*seed, 0))
		var documents []randomDocument
		var withData, withErrors, written int
		shown := map[string]int{}
		// The first half has a clock that jumps across holds, groups and offers. What
		// depends on it is kept only under the real one, which the second half has.
		now := time.Now().Add(-time.Duration(*steps) * time.Minute)
		ctx := clock.With(t.Context(), func() time.Time { return now })
		history := newHistory(t, ctx, roomy, callers[1:])
		for step := range *steps {
			if step == *steps/2 {
				ctx = t.Context()
			} else if step%4 == 0 {
				now = now.Add(time.Duration(r.IntN(4)) * time.Minute)
			}
			if step%4 == 0 || step == *steps/2 { // A server with no cache must not be the one to write what is overdue.
				require.NoError(t, errors.Join(roomy.Reservations.Lapsing().Run(ctx), roomy.Feeds.Flush(ctx), roomy.Feeds.Publishing().Run(ctx)))
			}
			if r.IntN(3) == 0 {
				answer := pick(r, roomy, cramped).askIn(ctx, t, pick(r, callers[1:]...), history.write(r, clock.Now(ctx)), nil)
				require.NotContains(t, answer, "INTERNAL")
				written += history.note(answer)
			}
			if step%25 == 0 {
				documents = append(documents, composeDocument(r, history), composeDocument(r, history), composeDocument(r, history))
			}
			// Few documents at a time, and few sets of variables for each, so that most requests meet something cached.
			d := pick(r, documents[max(0, len(documents)-9):]...)
			variables, caller := d.someVariables(rand.New(rand.NewPCG(*seed, r.Uint64N(3)))), pick(r, callers...)

			want := plain.askIn(ctx, t, caller, d.text, variables)
			require.NotContains(t, want, "INTERNAL", d.text)
			require.Equal(t, len(want), lengthAsObject(t, want), "a key is repeated: %s", want)
			for _, s := range []server{roomy, roomy, cramped} {
				require.Equal(t, want, s.askIn(ctx, t, caller, d.text, variables), "step %d: %s\n%v", step, d.text, variables)
			}
			for _, kind := range []string{`"reservation_`, `"group_`, `"groupbuy_`, `"sharedBy"`, `"viewCount"`} {
				shown[kind] += strings.Count(want, kind)
			}
			withData += strings.Count(want[:min(len(want), 9)], `{"data":{`)
			withErrors += min(1, strings.Count(want, `"path":["k`))
		}
		t.Logf("%d requests: %d without errors, %d with a field's error; %d writes", *steps, withData, withErrors, written)
		require.Greater(t, withData, *steps/3, "too few documents ran for the comparison to mean much")
		require.Positive(t, withErrors)
		for kind, count := range shown {
			require.Positive(t, count, "no answer had %s", kind)
		}
		require.Greater(t, written, *steps/30)
	})
}

// lengthAsObject is the length of some JSON once its objects have each key only once.
func lengthAsObject(t *testing.T, text string) int {
	var value any
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return len(encode(t, value))
}
