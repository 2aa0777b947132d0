package persisted

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
)

const (
	// A longer text is run but not remembered, so its client sends it each time.
	maxTextBytes   = 64 << 10
	maxSharedBytes = 16 << 20
	sharedLifetime = 7 * 24 * time.Hour
)

// Hash is a document's SHA-256.
type Hash [sha256.Size]byte

// HashOf returns the hash that a client should send for a text.
func HashOf(text string) Hash { return sha256.Sum256([]byte(text)) }

// ParseHash reads hex, with or without graphql-codegen's prefix.
func ParseHash(id string) (hash Hash, ok bool) {
	digits := strings.TrimPrefix(id, "sha256:")
	if len(digits) != hex.EncodedLen(len(hash)) {
		return hash, false
	}
	_, err := hex.Decode(hash[:], []byte(digits))
	return hash, err == nil
}

func (h Hash) short() uint64 { return binary.BigEndian.Uint64(h[:]) }

// Automatic holds the documents that clients register, in memory and in Redis.
// Either may forget one: the client then sends it again.
type Automatic struct {
	cache       *cache.Cache
	memo        *cache.Memo[registered]
	key         string
	sharedBytes int
}

type registered struct {
	hash Hash
	text string
}

// NewAutomatic declares its memo in c.
func NewAutomatic(c *cache.Cache, namespace string) *Automatic {
	return &Automatic{c, cache.NewMemo[registered](c, "persisted"), namespace + ":persisted-queries", maxSharedBytes}
}

// Text returns the document with a hash, or "".
func (a *Automatic) Text(ctx context.Context, hash Hash) (text string) {
	if kept := a.memo.Get(hash.short()); kept != nil && kept.hash == hash {
		return kept.text
	}
	err := a.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		if text, err = client.HGet(ctx, a.key, string(hash[:])).Result(); errors.Is(err, redis.Nil) {
			return nil
		}
		return err
	})
	if err != nil || text == "" || HashOf(text) != hash {
		return ""
	}
	a.remember(hash, text)
	return text
}

// Register keeps a valid document, whose hash has been checked.
func (a *Automatic) Register(ctx context.Context, hash Hash, text string) {
	if len(text) > maxTextBytes {
		return
	}
	a.remember(hash, text)
	_ = a.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error { // Each server can be told in its turn.
		return share.Run(ctx, client, []string{a.key}, hash[:], text, a.sharedBytes, sharedLifetime.Seconds()).Err()
	})
}

func (a *Automatic) remember(hash Hash, text string) {
	a.memo.Put(hash.short(), registered{hash, text}, len(hash)+len(text))
}

// share adds a text and drops the oldest ones past the budget. The texts, their
// order and their size are in one key, so that Redis can only evict them together.
var share = redis.NewScript(`
local key, hash, text, budget, overhead = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3]), 256
if redis.call('HSETNX', key, hash, text) == 1 then
	redis.call('HSET', key, redis.call('HINCRBY', key, 'added', 1), hash)
	local bytes = redis.call('HINCRBY', key, 'bytes', #text + overhead)
	while bytes > budget do
		local turn = redis.call('HINCRBY', key, 'dropped', 1)
		local oldest = redis.call('HGET', key, turn)
		bytes = redis.call('HINCRBY', key, 'bytes', -redis.call('HSTRLEN', key, oldest) - overhead)
		redis.call('HDEL', key, turn, oldest)
	end
end
return redis.call('EXPIRE', key, ARGV[4])
`)
