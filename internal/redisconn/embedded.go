package redisconn

import (
	"container/list"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

// EmbeddedMaxMemory is the embedded Redis's budget for cached values, in bytes.
const EmbeddedMaxMemory = 64 << 20

const expiryInterval = 50 * time.Millisecond

// Embedded is miniredis, on loopback behind a random password. It keeps nothing
// on disk, and evicts the least recently used values past [EmbeddedMaxMemory].
type Embedded struct {
	URL string

	server     *miniredis.Miniredis
	stop, done chan struct{}
	maxBytes   int64
	index      lruIndex
	// These are miniredis's own maps, under its lock.
	keyTypes    *map[string]string
	keyVersions *map[string]uint
}

// StartEmbedded starts a Redis inside this process.
func StartEmbedded() (*Embedded, error) { return startEmbedded(EmbeddedMaxMemory) }

func startEmbedded(maxBytes int64) (*Embedded, error) {
	e := &Embedded{
		server: miniredis.NewMiniRedis(), stop: make(chan struct{}), done: make(chan struct{}),
		maxBytes: maxBytes, index: lruIndex{elements: map[string]*list.Element{}},
	}
	db, password := e.server.DB(0), rand.Text()
	if err := errors.Join(bindField(db, "keys", &e.keyTypes), bindField(db, "keyVersion", &e.keyVersions)); err != nil {
		return nil, err
	}
	e.server.RequireAuth(password)
	if err := e.server.StartAddr("127.0.0.1:0"); err != nil {
		return nil, err
	}
	e.server.Server().SetPreHook(e.observeCommand)
	e.URL = "redis://:" + password + "@" + e.server.Addr()
	go e.expire()
	return e, nil
}

// bindField points target at an unexported field of db.
func bindField[T any](db *miniredis.RedisDB, name string, target **T) error {
	field := reflect.ValueOf(db).Elem().FieldByName(name)
	if !field.IsValid() || field.Type() != reflect.TypeFor[T]() {
		return fmt.Errorf("miniredis.RedisDB has no field %s of type %s", name, reflect.TypeFor[T]())
	}
	*target = (*T)(field.Addr().UnsafePointer())
	return nil
}

// observeCommand runs before each command, also those of a script, which holds
// miniredis's lock. Scripts write every value and cannot nest, so it evicts before each script.
func (e *Embedded) observeCommand(_ *server.Peer, command string, args ...string) (isHandled bool) {
	if command == "EVAL" || command == "EVALSHA" {
		for _, key := range e.index.popExcess(e.maxBytes) {
			e.server.Del(key)
		}
	} else {
		e.index.recordCommand(command, args)
	}
	return false
}

// expire moves miniredis's clock, which otherwise stands still. Each step
// walks every key, so the steps grow apart as the keys grow in number.
func (e *Embedded) expire() {
	defer close(e.done)
	for last, pause := time.Now(), expiryInterval; ; {
		select {
		case <-e.stop:
			return
		case <-time.After(pause):
		}
		now := time.Now()
		e.server.FastForward(now.Sub(last))
		e.pruneDeletedKeys()
		last, pause = now, max(expiryInterval, 20*time.Since(now))
	}
}

// pruneDeletedKeys frees what remains of deleted and expired keys, once they are
// an eighth of the rest. miniredis keeps a version of every key that it has ever
// had, for WATCH, which Larder does not use, and has no API to drop them.
func (e *Embedded) pruneDeletedKeys() {
	e.server.Lock()
	defer e.server.Unlock()
	liveKeys := *e.keyTypes
	if len(*e.keyVersions) <= len(liveKeys)*9/8 {
		return
	}
	maps.DeleteFunc(*e.keyVersions, func(key string, _ uint) bool {
		_, isLive := liveKeys[key]
		return !isLive
	})
	e.index.removeExpired(liveKeys)
}

// Close stops the server.
func (e *Embedded) Close() {
	close(e.stop)
	<-e.done
	e.server.Close()
}
