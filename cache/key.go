package cache

import (
	"context"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Key names one value, as "table:id". It is plain text, so that it can be
// stored in an outbox or sent in a message.
type Key string

// All stands for every key, in [Cache.Invalidate] and in a [Journal].
const All Key = "*"

// ID is what a table's values may be identified by.
type ID interface{ int64 | string }

// hash is the same in every process: it picks the key's bucket in Redis and
// stands for the key in the change stream.
func (k Key) hash() uint64 { return xxhash.Sum64String(string(k)) }

func hashesOf(keys []Key) []uint64 {
	hashes := make([]uint64, len(keys))
	for i, key := range keys {
		hashes[i] = key.hash()
	}
	return hashes
}

// space is a table or a memo.
type space struct {
	prefix   string
	numbered bool
	secret   bool
	tally    *tally
	// differs compares one of a table's entries with the database. It is nil if that is not audited.
	differs func(context.Context, place, cached) (bool, error)
}

// shown is a key of this space as a report may have it.
func (s *space) shown(key Key) Key {
	if s.secret {
		return Key(s.prefix + "(hidden)")
	}
	return key
}

// place is a key as process memory has it: finding a number needs no text
// built, hashed or compared.
type place struct {
	space  *space
	number int64
	text   string
}

func (p place) key() Key {
	if p.space.numbered {
		return Key(strconv.AppendInt(append(make([]byte, 0, 64), p.space.prefix...), p.number, 10))
	}
	return Key(p.space.prefix + p.text)
}

func (t *Table[K, V]) place(id K) place {
	p := place{space: t.space}
	switch id := any(id).(type) {
	case int64:
		p.number = id
	case string:
		p.text = id
	}
	return p
}

// Key returns the key of the value with this id.
func (t *Table[K, V]) Key(id K) Key { return t.place(id).key() }

// IDs picks this table's keys out of keys, and returns their ids.
func (t *Table[K, V]) IDs(keys []Key) []K {
	var ids []K
	for _, key := range keys {
		text, ours := strings.CutPrefix(string(key), t.space.prefix)
		if !ours {
			continue
		}
		if id, ok := any(text).(K); ok {
			ids = append(ids, id)
		} else if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			ids = append(ids, any(number).(K))
		}
	}
	return ids
}
