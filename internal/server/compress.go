package server

import (
	"bytes"
	"hash/maphash"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/buffers"
)

// A shorter body fits in one packet as it is.
const minCompressed = 1 << 10

// Longer bodies are compressed one for each core, since no reservation covers an encoder and its output.
const maxUnqueuedBytes = 256 << 10

// coding is a Content-Encoding.
type coding struct {
	header  []string
	writers sync.Pool
}

type resettableWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

// The options are constants, so the constructors cannot fail.
var (
	gzipCoding = &coding{[]string{"gzip"}, sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, gzip.DefaultCompression)
		return w
	}}}
	zstdCoding = &coding{[]string{"zstd"}, sync.Pool{New: func() any {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(256<<10))
		return w
	}}}
)

func (c *coding) encode(body []byte, into *bytes.Buffer) []byte {
	w := c.writers.Get().(resettableWriter)
	defer c.writers.Put(w)
	w.Reset(into)
	_, _ = w.Write(body) // A buffer takes everything.
	_ = w.Close()
	w.Reset(nil)
	return into.Bytes()
}

// codingFor returns the coding that the client likes best, zstd among equals, or nil for none.
func codingFor(r *http.Request, bodyBytes int) (best *coding) {
	if bodyBytes < minCompressed {
		return nil
	}
	var highest float64
	for offer := range strings.SplitSeq(headerOf(r, "Accept-Encoding"), ",") {
		name, parameter, weighted := strings.Cut(offer, ";")
		weight := 1.0
		if weighted {
			weight, _ = strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(parameter), "q="), 64) // What is unreadable is not wanted.
		}
		switch name = strings.TrimSpace(name); {
		case strings.EqualFold(name, "zstd") && weight > 0 && weight >= highest:
			best, highest = zstdCoding, weight
		case strings.EqualFold(name, "gzip") && weight > highest:
			best, highest = gzipCoding, weight
		}
	}
	return best
}

// compressor compresses a kept answer once. It finds the result by the body's
// digest, so that nothing here can be out of date.
type compressor struct {
	memo  *cache.Memo[compressed]
	seed  maphash.Seed
	slots chan struct{}
}

type compressedKey struct {
	digest graph.Digest
	coding *coding
}

type compressed struct {
	key  compressedKey
	body []byte
}

func newCompressor(c *cache.Cache) *compressor {
	return &compressor{cache.NewMemo[compressed](c, "compressed"), maphash.MakeSeed(), make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// compress may return the scratch buffer's bytes.
func (c *compressor) compress(coding *coding, answer *graph.Answer, scratch *bytes.Buffer) []byte {
	if body := c.findCached(coding, answer); body != nil {
		return body
	}
	if len(answer.Body) > maxUnqueuedBytes {
		c.slots <- struct{}{}
		defer func() { <-c.slots }()
		if body := c.findCached(coding, answer); body != nil {
			return body
		}
	}
	body := coding.encode(answer.Body, scratch)
	if answer.IsKept() {
		key := compressedKey{answer.Digest(), coding}
		body = bytes.Clone(body)
		c.memo.Put(maphash.Comparable(c.seed, key), compressed{key, body}, cap(body))
		buffers.Replace(scratch, new(bytes.Buffer))
	}
	return body
}

func (c *compressor) findCached(coding *coding, answer *graph.Answer) []byte {
	if !answer.IsKept() {
		return nil
	}
	key := compressedKey{answer.Digest(), coding}
	if kept := c.memo.Get(maphash.Comparable(c.seed, key)); kept != nil && kept.key == key {
		return kept.body
	}
	return nil
}
