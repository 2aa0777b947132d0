package graph

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/persisted"
)

// Message is a request as it arrived. The same message must always decode to the same request.
type Message struct {
	Bytes []byte
	// ReadOnly refuses mutations.
	ReadOnly bool
	// Streams allows a subscription.
	Streams bool
	// Address is the client's.
	Address netip.Addr
	// ForwardedFor is [ratelimit.Client.ForwardedFor].
	ForwardedFor netip.Addr
	// Decode is called only if no answer is kept for the bytes.
	Decode func([]byte) (Request, error)
}

// Request is one operation to run. It has a document's text, its id, or both.
type Request struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     map[string]any `json:"variables"`
	Extensions    Extensions     `json:"extensions"`
	// Clients differ in what they call a persisted document's id.
	DocumentID string `json:"documentId"`
	DocID      string `json:"doc_id"`
	// ID counts only when there is no Query, since some clients number their requests with it.
	ID any `json:"id"`
}

// Extensions is the part of a request's extensions that Larder reads.
type Extensions struct {
	PersistedQuery struct {
		Version int    `json:"version"`
		Hash    string `json:"sha256Hash"`
	} `json:"persistedQuery"`
}

// PersistedID returns the id of the document, or "".
func (r *Request) PersistedID() string {
	id := cmp.Or(r.Extensions.PersistedQuery.Hash, r.DocumentID, r.DocID)
	if id == "" && r.Query == "" {
		id, _ = r.ID.(string)
	}
	return id
}

var (
	errNotPersisted = fault.New(fault.PersistedQueryNotFound, "PersistedQueryNotFound") // Clients look for these very words.
	errNotListed    = fault.New(fault.Forbidden, "This server runs only the documents in its manifests of persisted queries.")
	errWrongHash    = fault.New(fault.BadUserInput, "The `sha256Hash` is not that of the `query`, and is in no manifest.")
	errAPQVersion   = fault.New(fault.BadUserInput, "Only version 1 of `persistedQuery` is known.")
)

// source is the text that a request stands for.
type source struct {
	text string
	// adminOnly says that anyone but an admin would have been refused.
	adminOnly bool
	// toRegister is the hash to keep the text under, if it proves valid.
	toRegister *persisted.Hash
}

// sourceOf looks in the manifests first, whose ids need not be hashes of anything.
func (e *Executor) sourceOf(ctx context.Context, v visit, r *Request) (source, error) {
	if r.Extensions.PersistedQuery.Version > 1 {
		return source{}, errAPQVersion
	}
	id := r.PersistedID()
	if text := v.edition.Text(id); text != "" {
		return source{text: text}, nil
	}
	s := source{text: r.Query, adminOnly: e.PersistedOnly && !v.edition.Lists(r.Query)}
	hash, isHash := persisted.ParseHash(id)
	switch allowed := !s.adminOnly || v.who.IsAdmin; {
	case s.text == "":
		if allowed && isHash {
			s.text = e.automatic.Text(ctx, hash)
		}
		if s.text == "" {
			return s, errNotPersisted
		}
	case !allowed:
		return s, errNotListed
	case r.Extensions.PersistedQuery.Hash != "":
		if hash != persisted.HashOf(s.text) {
			return s, errWrongHash
		}
		s.toRegister = new(hash)
	}
	return s, nil
}
