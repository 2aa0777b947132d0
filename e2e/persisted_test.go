package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sha(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// hashed is a request by APQ. The query may be empty.
func hashed(hash, query string) obj {
	return obj{"query": query, "extensions": obj{"persistedQuery": obj{"version": 1, "sha256Hash": hash}}}
}

const notPersisted = `{"errors":[{"message":"PersistedQueryNotFound","extensions":{"code":"PERSISTED_QUERY_NOT_FOUND"}}]}`

func TestAutomaticPersistedQueries(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		here := s.serve()
		there := here
		if !s.engines.Embedded() {
			there = s.serve()
		}
		const query, answer = `{ feed { totalCount } }`, `{"data":{"feed":{"totalCount":0}}}`
		byGET := "/graphql?extensions=" + url.QueryEscape(`{"persistedQuery":{"version":1,"sha256Hash":"`+sha(query)+`"}}`)

		assert.Equal(t, []string{"BAD_USER_INPUT"}, here.post(hashed(sha(query), "{ __typename }")).codes(t))
		miss := there.get(byGET)
		assert.Equal(t, notPersisted, string(miss.body))
		assert.Equal(t, "no-store", miss.header.Get("Cache-Control"))
		assert.Equal(t, answer, string(here.get(byGET+"&query="+url.QueryEscape(query)).body))
		assert.Equal(t, answer, string(there.get(byGET).body))
		assert.Equal(t, answer, string(there.post(hashed(sha(query), "")).body))

		here.post(hashed(sha(signOut), signOut))
		assert.Equal(t, 405, there.get("/graphql?documentId="+sha(signOut)).status, "a mutation by GET")
	})
}

func TestManifests(t *testing.T) {
	t.Parallel()
	const listed, other, live = `{ feed { totalCount } }`, `{ __typename }`, `subscription { stockChanged(skuId: "sku_1") { available } }`
	file := filepath.Join(t.TempDir(), "manifest.json")
	write := func(manifest obj) {
		text, err := json.Marshal(manifest)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file+".new", text, 0o600))
		require.NoError(t, os.Rename(file+".new", file))
	}
	s := bareSite(t).with("LARDER_PERSISTED_QUERIES="+file, "LARDER_PERSISTED_ONLY=true")
	write(obj{"old": "{ menu }"})
	assert.Regexp(t, `manifest\.json.*"old".*menu`, s.larder("serve").fails())

	write(obj{"home": listed, "live": live})
	server := s.larder("serve")
	guest := server.guest()
	admin := s.admin(guest)
	admin.product("SOY", 5, nil)
	for range 3 { // before and after the answers are kept
		for _, request := range []obj{{"documentId": "home"}, {"doc_id": "home"}, {"id": "home"}, hashed("home", ""), hashed("home", other), {"query": listed}} {
			assert.Contains(t, string(guest.post(request).body), "totalCount", request)
		}
		assert.Contains(t, string(guest.get("/graphql?doc_id=home").body), "totalCount")
		for _, c := range []struct {
			request obj
			code    string
		}{{obj{"query": other}, "FORBIDDEN"}, {hashed(sha(other), other), "FORBIDDEN"}, {hashed(sha(other), ""), "PERSISTED_QUERY_NOT_FOUND"}} {
			assert.Equal(t, []string{""}, admin.post(c.request).codes(t))
			assert.Equal(t, []string{c.code}, guest.post(c.request).codes(t))
			assert.Equal(t, []string{c.code}, guest.post([]obj{c.request}).codes(t))
		}
		assert.Equal(t, []string{"FORBIDDEN"}, guest.getQuery(other).codes(t))
	}
	for _, subscribe := range transports {
		assert.Contains(t, subscribe(guest, obj{"documentId": "live"})(), `"available":5`)
		assert.Contains(t, subscribe(guest, obj{"query": live + " "})(), "FORBIDDEN")
	}

	write(obj{"home": other, "broken": "{ menu }"})
	server.await(`(keeping the persisted queries as they were).*broken`)
	assert.Contains(t, string(guest.post(obj{"id": "home"}).body), "totalCount")

	write(obj{"home": other})
	server.await(`(read the persisted queries again)`)
	assert.Contains(t, string(guest.post(obj{"id": "home"}).body), "Query")
	assert.Equal(t, []string{"FORBIDDEN"}, guest.post(obj{"query": listed}).codes(t))
	assert.Equal(t, notPersisted, string(guest.post(obj{"id": "live"}).body))
}
