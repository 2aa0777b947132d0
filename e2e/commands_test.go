package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/app"
	"github.com/larder/larder/internal/testkit"
)

func TestVersionAndUsage(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	assert.Regexp(t, `^larder \S+\n$`, s.larder("version").succeeds())
	assert.Contains(t, s.larder("cook").fails(), "--help")
	assert.Contains(t, s.with("LARDER_MEMORY=lots").larder("serve").fails(), "512MiB")

	// Calling the program from here also tells `go test` that its cached results depend on all of it.
	var help strings.Builder
	assert.Zero(t, app.Run(t.Context(), []string{"--help"}, &help, io.Discard))
	assert.Contains(t, help.String(), "demo")
}

func TestMigrateAndToken(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		assert.Contains(t, s.larder("serve", "--migrate=false").fails(), "larder migrate")
		assert.Regexp(t, `applied now: [1-9]`, s.larder("migrate").succeeds())
		assert.Contains(t, s.larder("migrate").succeeds(), "applied now: 0")
		guest := s.serve("--migrate=false")

		printed := s.larder("token", "mei").succeeds()
		assert.Regexp(t, `^\S+\n$`, printed)
		mei := guest.as(strings.TrimSpace(printed))
		assert.Equal(t, "mei false", mei.do(whoAmI, nil).row("viewer.author.handle", "viewer.isAdmin"))
		mei = guest.as(strings.TrimSpace(s.larder("token", "MEI", "--admin", "--promote").succeeds()))
		assert.Equal(t, "mei true", mei.do(whoAmI, nil).row("viewer.author.handle", "viewer.isAdmin"))
		assert.Contains(t, s.larder("token", "two words").fails(), "handle")
	})
}

func TestSeveralStartAtOnceOnAnEmptyDatabase(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		servers := []*process{s.larder("serve"), s.larder("serve"), s.larder("serve")}
		worker, migrate, token := s.larder("worker"), s.larder("migrate"), s.larder("token", "mei")
		migrate.succeeds()
		worker.await(`"msg":"(working)"`)
		mei := strings.TrimSpace(token.succeeds())
		for i, writer := range servers {
			writer.guest().as(mei).publish(nil)
			for _, reader := range servers {
				assert.Equal(t, fmt.Sprint(i+1), reader.guest().query(`{ feed { totalCount } }`).text("feed.totalCount"))
			}
		}
		for _, p := range append(servers, worker) {
			p.terminate()
			p.succeeds()
		}
	})
}

func TestCurrencyStaysWithTheData(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s.with("LARDER_CURRENCY=JPY").load("skus", 1, func(int) obj { return obj{"code": "MISO", "title": "Miso", "price": 480} })
		assert.Regexp(t, `USD.*JPY`, s.larder("serve", "--currency=USD").fails())
		assert.Equal(t, "480 JPY", s.serve().query(`{ sku(id: "sku_1") { price { amount currency } } }`).at("sku.price").row("amount", "currency"))
	})
}

func TestOneDatabaseHasOneRedis(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		first := s.larder("serve")
		admin := s.admin(first.guest())
		const name = `{ authorByHandle(handle: "admin") { name } }`
		admin.do(name, nil)

		another, none := s.with("LARDER_REDIS_URL="+testkit.Embedded(t).RedisURL), s.with("LARDER_REDIS_URL=")
		for _, p := range []*process{another.larder("serve"), none.larder("serve"), none.importText("authors", `{"handle":"admin","name":"Refused"}`)} {
			assert.Contains(t, p.fails(), "LARDER_REDIS_URL")
		}
		assert.Equal(t, "admin", admin.do(name, nil).text("authorByHandle.name"))

		// With the server stopped the change is allowed, and what it had cached must not come back.
		first.terminate()
		first.succeeds()
		require.EventuallyWithT(t, func(t *assert.CollectT) { // MySQL frees a lock a moment after its connection closes.
			assert.Zero(t, none.importText("authors", `{"handle":"admin","name":"Renamed"}`).wait())
		}, patience, pollInterval)
		assert.Equal(t, "Renamed", s.serve().do(name, nil).text("authorByHandle.name"))
	})
}

func TestSIGTERMFinishesARequestInFlight(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		server := s.withBroker().larder("serve")
		admin := s.admin(server.guest())
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.address())
		require.NoError(t, err)
		defer func() { assert.NoError(t, connection.Close()) }()
		require.NoError(t, connection.SetDeadline(time.Now().Add(patience)))
		reader := bufio.NewReader(connection)
		exchange := func(text string) (status int) {
			_, err := io.WriteString(connection, text)
			require.NoError(t, err)
			answer, err := http.ReadResponse(reader, nil)
			require.NoError(t, err)
			require.NoError(t, answer.Body.Close())
			return answer.StatusCode
		}

		// "100 Continue" shows that the handler has begun, and is waiting for the body.
		const body = `{"query": "mutation { createCookbook(input: {title: \"Last orders\", category: \"bar\"}) { cookbook { id } } }"}`
		require.Equal(t, http.StatusContinue, exchange(fmt.Sprintf("POST /graphql HTTP/1.1\r\nHost: larder\r\nExpect: 100-continue\r\n"+
			"Authorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", admin.token, len(body))))
		server.terminate()
		require.Eventually(t, func() bool {
			_, err := admin.fetch(http.MethodGet, "/healthz", nil)
			return err != nil
		}, patience, pollInterval, "it stops taking new requests")

		assert.Equal(t, http.StatusOK, exchange(body))
		server.succeeds()
		assert.Contains(t, s.larder("export", "cookbooks").succeeds(), "Last orders")
	})
}
