package e2e

import (
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startDemo follows the link that the demo prints for Mei.
func startDemo(s site) (*process, client) {
	p := s.larder("demo")
	origin, token, _ := strings.Cut(p.await(`as Mei +(\S+)\n`), "/graphiql#token=")
	return p, client{s.t, p.http, origin, token}
}

func assertPicturesLoad(t *testing.T, c client) {
	t.Helper()
	everything := c.query(`{ feed(first: 100) { nodes { coverUrl imageUrls steps { imageUrl } author { avatarUrl } } } skus(first: 100) { nodes { imageUrls } } }`)
	links := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`http[^"]+`).FindAllString(everything.text(""), -1))))
	assert.Greater(t, len(links), 40)
	for _, link := range links {
		path, local := strings.CutPrefix(link, c.origin)
		require.True(t, local, "%s is not on %s", link, c.origin)
		picture := c.get(path)
		assert.Equal(t, http.StatusOK, picture.status, link)
		assert.Contains(t, picture.header.Get("Content-Type"), "image/", link)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	first, mei := startDemo(s)
	printedPassword := first.await(`password "([^"]+)"`)
	assert.Equal(t, "mei", mei.do(whoAmI, nil).text("viewer.author.handle"))
	assert.Equal(t, "true", mei.do(signIn, obj{"handle": "admin", "password": printedPassword}).text("viewer.isAdmin"))
	assert.Contains(t, mei.get("/").header.Get("Content-Type"), "text/html")
	assert.Regexp(t, `\p{Han}`, mei.query(`{ feed { nodes { title } } }`).text("feed"))
	assertPicturesLoad(t, mei)

	// Commands beside it must reach the Redis inside it.
	const newcomer = `{ authorByHandle(handle: "newcomer") { name } }`
	assert.Equal(t, "null", mei.do(newcomer, nil).text("authorByHandle"))
	s.importText("authors", `{"handle":"newcomer","name":"New"}`).succeeds()
	assert.Equal(t, "New", mei.do(newcomer, nil).text("authorByHandle.name"))

	mei.publish(obj{"title": "Written just before the crash"})
	mei.do(updateCookbook, obj{"id": "cookbook_1", "title": "Edited"})
	mei.do(addToCart, lines(line("sku_1", 3)))
	before := snapshot(mei)
	first.kill()
	s.larder("token", "mei").succeeds() // The crash left the address of a Redis that is gone.

	restarted, again := startDemo(s)
	assert.Equal(t, printedPassword, restarted.await(`password "([^"]+)"`))
	moved := strings.ReplaceAll(before.text(""), mei.origin, again.origin)
	assert.Equal(t, moved, snapshot(mei.via(again)).text(""))
	assert.Equal(t, "Edited", again.query(`{ cookbook(id: "cookbook_1") { title } }`).text("cookbook.title"))
	assertPicturesLoad(t, again)
	restarted.terminate()
	restarted.succeeds()
}

func TestDemoKeepsOutOfARealShop(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	database, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	assert.Contains(t, s.with("LARDER_MYSQL_DSN=shop@tcp("+database.Addr().String()+")/shop").larder("demo").fails(), "LARDER_MYSQL_DSN")
	require.NoError(t, database.Close())

	s.load("authors", 1, numberedAuthor)
	s.larder("demo").await(`(no sample data)`)
	assert.Empty(t, s.larder("export", "cookbooks").succeeds())

	stocked := bareSite(t)
	stocked.importText("skus", `{"code":"OURS","title":"Ours","price":1}`).succeeds()
	before := stocked.exports()
	stocked.larder("demo").await(`(no sample data)`)
	assert.Equal(t, before, stocked.exports(), "a shop with products and no accounts yet is in use too")
}

func TestDemosShareNoSecretAndServeNone(t *testing.T) {
	t.Parallel()
	ours, mei := startDemo(bareSite(t))
	theirs, theirMei := startDemo(bareSite(t))
	password := ours.await(`password "([^"]+)"`)
	assert.Equal(t, "WRONG_CREDENTIALS", mei.as("").refusal(signIn, obj{"handle": "admin", "password": theirs.await(`password "([^"]+)"`)}))
	assert.Equal(t, "UNAUTHENTICATED", theirMei.via(mei).refusal(whoAmI, nil))
	for _, path := range []string{"/", "/graphiql"} {
		assert.NotRegexp(t, password+`|larder_[A-Z2-7]{26}`, string(mei.as("").get(path).body))
	}
	assert.NotRegexp(t, password+`|larder_[A-Z2-7]{26}`, ours.stderr.String(), "the log")
}

func TestServingTheDemosFolderLocksItsAccounts(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	demo, mei := startDemo(s)
	printedPassword, admin := demo.await(`password "([^"]+)"`), mei.as(demo.await(`as the admin +\S+#token=(\S+)\n`))
	signedIn := mei.as(mei.do(signIn, obj{"handle": "admin", "password": printedPassword}).text("token"))
	demo.kill()

	assertLocked := func(guest client) {
		t.Helper()
		for _, c := range []client{mei, admin, signedIn} {
			assert.Equal(t, "UNAUTHENTICATED", c.via(guest).refusal(whoAmI, nil))
		}
		for _, handle := range []string{"mei", "admin"} {
			assert.Equal(t, "WRONG_CREDENTIALS", guest.refusal(signIn, obj{"handle": handle, "password": printedPassword}))
		}
	}
	server := s.larder("serve")
	assertLocked(server.guest())
	boss := s.admin(server.guest())
	server.kill()

	again := s.larder("demo")
	again.await(`(no sample data)`)
	guest := client{t: t, http: again.http, origin: again.await(`(http://\S+)/graphiql`)}
	assertLocked(guest)
	again.kill()
	assert.Equal(t, "true", boss.via(s.serve()).query(`{ viewer { isAdmin } }`).text("viewer.isAdmin"), "only the first start revokes tokens")
}
