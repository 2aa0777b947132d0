package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/worker/rocketmq"
)

var documentedExchange = regexp.MustCompile("(?s)```graphql\n# As the (.*?)\n(.*?)```\n\n```json\n(.*?)```")

// withoutCursors keeps only their length, since each has the time of a change.
func withoutCursors(response string) string {
	return regexp.MustCompile(`("endCursor": ?")[\w-]{24}"`).ReplaceAllString(response, `$1"`)
}

func TestOrderSystemManual(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/order-system.md")
	require.NoError(t, err)
	exchanges := documentedExchange.FindAllStringSubmatch(string(manual), -1)
	require.NotEmpty(t, exchanges)
	require.Len(t, exchanges, strings.Count(string(manual), "```graphql"))

	s := bareSite(t)
	admin := s.admin(s.serve())
	admin.product("SOY-500", 10, obj{"price": "16.80"})
	callers := map[string]client{"buyer": admin.user("mei"), "order system": admin}
	for _, exchange := range exchanges {
		data, err := callers[exchange[1]].try(exchange[2], nil)
		require.NoError(t, err)
		got, err := json.Marshal(data.value)
		require.NoError(t, err)
		assert.JSONEq(t, withoutCursors(exchange[3]), withoutCursors(string(got)))
	}
}

func TestChangesReachTheOrderSystemsTopic(t *testing.T) {
	if raceDetector {
		t.Skip("RocketMQ's client library has races")
	}
	t.Parallel()
	nameServer, name := testkit.Service(t, "LARDER_TEST_ROCKETMQ"), "e2e-"+rand.Text()
	s := bareSite(t).with("LARDER_ROCKETMQ="+nameServer, "LARDER_ROCKETMQ_TOPIC="+name)
	admin := s.admin(s.serve())
	held := admin.hold(admin.product("TEA", 5, nil), 1)
	admin.do(confirmReservation, held)
	admin.do(releaseReservation, held)

	topic, err := rocketmq.New(rocketmq.Options{NameServers: []string{nameServer}, Topic: name + "-reservations", Logger: testkit.Logger(t)})
	require.NoError(t, err)
	var mu sync.Mutex
	heard := map[string]bool{}
	var listening sync.WaitGroup
	t.Cleanup(listening.Wait)
	listening.Go(func() {
		topic.Consume(t.Context(), func(_ context.Context, bodies [][]byte) error {
			mu.Lock()
			defer mu.Unlock()
			for _, body := range bodies {
				var message doc
				assert.NoError(t, json.Unmarshal(body, &message.value))
				heard[message.row("change", "reservationId", "previousStatus", "status")] = true
			}
			return nil
		})
	})
	reaches(t, "[1 reservation_1 null HELD 2 reservation_1 HELD CONFIRMED 3 reservation_1 CONFIRMED RELEASED]", func() string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(slices.Sorted(maps.Keys(heard)))
	})
}

func TestCostOfOrdersDoesNotGrowWithThePage(t *testing.T) {
	const buyers = 12
	const group = "{ groupBuy { sku { code } } members { name } viewerReservation { buyer { name } lines { sku { code } } } }"
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve("--worker=false"))
		for i := range buyers {
			offer := admin.offer(admin.product(fmt.Sprint("P", i), 5, nil), obj{"seats": 3})
			buyer := admin.user(fmt.Sprint("buyer", i))
			code := admin.user(fmt.Sprint("sharer", i)).do(createShare, obj{"id": "sku_1"}).text("share.code")
			joined, _ := buyer.join(offer, obj{"shareCode": code})
			admin.join(joined)
		}
		for _, query := range []string{
			"{ skus(first: %d) { nodes { groupBuy { sku { code } openGroups " + group + " } } } }",
			"{ changedReservations(first: %d) { nodes { buyer { name } lines { sku { stock { sold } } referrer { name } } group " + group + " } } }",
			"{ viewer { reservations(first: %d) { edges { node { group " + group + " } } } } }",
		} {
			var costs []int64
			for _, size := range []int{buyers / 3, buyers} {
				m := newMeter(t, s.engines, s.engines.Namespace+rand.Text())
				m.token = admin.token
				data, cold := m.measure(fmt.Sprintf(query, size))
				require.Equal(t, size, strings.Count(fmt.Sprint(data.value), "members:"))
				costs = append(costs, cold.statements)
			}
			assert.Equal(t, costs[0], costs[1], query)
		}
	})
}
