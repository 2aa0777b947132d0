package persisted

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

const apollo = `{"format": "apollo-persisted-query-manifest", "version": 1, "operations": [{"id": "a", "name": "A", "type": "query", "body": "{a}"}]}`

var badManifests = map[string]string{
	``:                                   "not a JSON object",
	`null`:                               "not a JSON object",
	`["{a}"]`:                            "not a JSON object",
	"{\"a\": \"\xff\"}":                  "not UTF-8",
	`{"a": 1}`:                           `"a" has no document's text`,
	`{"": "{a}"}`:                        "no id",
	`{"a": "{other}"}`:                   "two different documents",
	`{"b": "{forbidden}"}`:               `document "b": no such field`,
	strings.Replace(apollo, "1", "2", 1): "version 2",
	strings.Replace(apollo, "body", "text", 1): "no document's text",
}

func check(text string) error {
	if strings.Contains(text, "forbidden") {
		return errors.New("no such field")
	}
	return nil
}

func TestABadManifestLeavesTheLastGoodEdition(t *testing.T) {
	file := filepath.Join(t.TempDir(), "relay.json")
	write := func(text string) { require.NoError(t, os.WriteFile(file, []byte(text), 0o600)) }
	write("\ufeff" + `{"sha256:b": "{b}"}`)
	m, err := Load([]Source{{"built in", []byte(apollo)}, {Name: file}}, check)
	require.NoError(t, err)
	first := m.Current()
	assert.Equal(t, "{a}{b}", first.Text("a")+first.Text("sha256:b"))
	assert.False(t, m.changed())

	for text, cause := range badManifests {
		write(text)
		err := m.load()
		assert.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, file)
		assert.Same(t, first, m.Current())
		assert.False(t, m.changed(), "it is complained of once")
	}

	write(`{"c": "{ a longer one than any other }"}`)
	assert.True(t, m.changed())
	require.NoError(t, m.load())
	assert.NotEqual(t, first.Number, m.Current().Number)
	assert.False(t, m.Current().Lists("{b}"))
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(apollo))
	f.Add([]byte(`{"format": "{a}", "sha256:0f": "query Q { b }"}`))
	for text := range badManifests {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		texts, err := parseManifest(file)
		if err != nil || texts["format"] == apolloFormat {
			return
		}
		plain, err := json.Marshal(texts)
		require.NoError(t, err)
		again, err := parseManifest(plain)
		require.NoError(t, err)
		assert.Equal(t, texts, again)
	})
}

func TestAutomaticTextsAreSharedBoundedAndOutliveRedis(t *testing.T) {
	store := miniredis.RunT(t)
	server := func() *Automatic {
		client := redis.NewClient(&redis.Options{Addr: store.Addr(), ContextTimeoutEnabled: true})
		c, err := cache.New(cache.Options{Redis: client, RedisTimeout: time.Minute})
		require.NoError(t, err)
		t.Cleanup(func() { c.Close(); require.NoError(t, client.Close()) })
		a := NewAutomatic(c, "shop")
		a.sharedBytes = 10 << 10
		return a
	}
	text := func(i int) string { return fmt.Sprintf("{ a%-1000d }", i) }
	here, there := server(), server()
	for i := range 50 {
		here.Register(t.Context(), HashOf(text(i)), text(i))
	}
	for i := range 50 {
		assert.Equal(t, i >= 42, there.Text(t.Context(), HashOf(text(i))) == text(i), "text %d", i)
	}
	fields, err := store.HKeys(here.key)
	require.NoError(t, err)
	assert.Len(t, fields, 2*8+3)
	assert.Positive(t, store.TTL(here.key))

	forged := HashOf("{ b }")
	store.HSet(here.key, string(forged[:]), "{ c }")
	assert.Empty(t, there.Text(t.Context(), forged))

	store.SetError("ERR out of order")
	here.Register(t.Context(), HashOf("{ d }"), "{ d }")
	assert.Equal(t, "{ d }", here.Text(t.Context(), HashOf("{ d }")))
	assert.Empty(t, there.Text(t.Context(), HashOf("{ d }")))
}
