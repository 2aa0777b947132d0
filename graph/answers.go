package graph

import (
	"bytes"
	"hash/maphash"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/caller"
)

// answers keeps whole answers under the bytes that asked for them, so that a
// repeated request is neither parsed nor executed. One whose resolvers asked
// who was calling is kept for that caller alone.
type answers struct {
	memo *cache.Memo[keptAnswer]
	seed maphash.Seed
}

// keptOverhead is about what a keptAnswer and its digest take.
const keptOverhead = 432

type keptAnswer struct {
	message Message
	edition int // of the manifests, which say what an id means and what may be run
	private bool
	caller  caller.Caller
	answer  Answer
}

func (a answers) hash(m Message) uint64 {
	hash := maphash.Bytes(a.seed, m.Bytes)
	if m.ReadOnly {
		return ^hash
	}
	return hash
}

func (a answers) privateHash(hash uint64, who caller.Caller) uint64 {
	return hash ^ maphash.Comparable(a.seed, who)
}

func (a answers) find(m Message, v visit) *Answer {
	hash := a.hash(m)
	kept := a.memo.Get(hash)
	if kept == nil || kept.edition != v.edition.Number {
		kept = a.memo.Get(a.privateHash(hash, v.who))
	}
	if kept == nil || (kept.private && kept.caller != v.who) || kept.edition != v.edition.Number ||
		kept.message.ReadOnly != m.ReadOnly || !bytes.Equal(kept.message.Bytes, m.Bytes) {
		return nil
	}
	return &kept.answer
}

func (a answers) keep(m Message, v visit, span cache.Span, answer *Answer) {
	hash, kept := a.hash(m), keptAnswer{edition: v.edition.Number, private: span.Varies()}
	if kept.private {
		hash, kept.caller = a.privateHash(hash, v.who), v.who
	}
	a.memo.Derive(hash, span, func() (keptAnswer, int) {
		kept.message = Message{Bytes: bytes.Clone(m.Bytes), ReadOnly: m.ReadOnly}
		kept.answer = answer.toKeep()
		return kept, cap(kept.message.Bytes) + cap(kept.answer.Body) + len(v.who.TokenHash) + keptOverhead
	})
}
