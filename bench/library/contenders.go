package main

import (
	"context"
	"strconv"
	"time"

	"github.com/shamaton/msgpack/v3"
)

// instance is a cache as one process has it, with its own connections and memory.
type instance interface {
	get(ctx context.Context, id int64) (*product, error)
	getMany(ctx context.Context, ids []int64) ([]*product, error)
	invalidate(ctx context.Context, id int64) error
	close()
}

type contender struct {
	name string
	open func(address string, db *database) (instance, error)
}

// The first is the one that the others are compared with.
var contenders = []contender{
	{"larder", openLarder},
	{"rueidisaside", openAside(true)},
	{"rueidisaside-direct", openAside(false)},
	{"go-redis", openPlain},
}

// lifetime outlasts a run, so that no peer's value expires.
const lifetime = time.Hour

func keyOf(id int64) string { return "product:" + strconv.FormatInt(id, 10) }

func keysOf(ids []int64) []string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = keyOf(id)
	}
	return keys
}

// encode gives the peers the encoding that package cache uses.
func encode(p *product) (string, error) {
	encoded, err := msgpack.MarshalAsArray(p)
	return string(encoded), err
}

func decode(encoded string) (*product, error) {
	p := new(product)
	return p, msgpack.UnmarshalAsArray([]byte(encoded), p)
}
