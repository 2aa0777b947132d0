package cache

import (
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"
	"github.com/shamaton/msgpack/v3"
)

// codec turns values into what Redis holds. Fields are stored by position, so
// each value starts with a fingerprint of its type: when a release changes the
// type, old and new processes take each other's values for misses, and still
// invalidate the same keys.
type codec[V any] struct{ fingerprint string }

// The fingerprint is followed by one of these, the body and its checksum.
const (
	plainForm      = "p"
	compressedForm = "z"
	partedForm     = "m" // see parts.go
)

const fingerprintBytes, checksumBytes = 4, 4

// Below this, compression saves less than it costs a feed's worth of values to undo.
const compressFrom = 1 << 10

// Used on whole buffers, these start no goroutines. They fail only on bad options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(1<<30))
		return decoder
	})
)

func newCodec[V any]() codec[V] {
	digest := xxhash.New()
	describe(digest, reflect.TypeFor[V](), map[reflect.Type]bool{})
	return codec[V]{string(binary.LittleEndian.AppendUint32(nil, uint32(digest.Sum64())))}
}

func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	_, _ = fmt.Fprint(w, t.Kind(), "(") // A digest does not fail.
	switch t.Kind() {
	case reflect.Map:
		describe(w, t.Key(), seen)
		fallthrough
	case reflect.Pointer, reflect.Slice, reflect.Array:
		describe(w, t.Elem(), seen)
	case reflect.Struct:
		if seen[t] {
			break
		}
		seen[t] = true
		for field := range t.Fields() {
			if field.IsExported() {
				_, _ = io.WriteString(w, field.Name)
				describe(w, field.Type, seen)
			}
		}
	default:
	}
	_, _ = io.WriteString(w, ")")
}

func (c codec[V]) encode(value *V) (string, error) {
	body, err := msgpack.MarshalAsArray(value)
	form := plainForm
	if len(body) >= compressFrom {
		if packed := compressor().EncodeAll(body, nil); len(packed) < len(body)/4*3 {
			form, body = compressedForm, packed
		}
	}
	return c.fingerprint + form + string(binary.LittleEndian.AppendUint32(body, uint32(xxhash.Sum64(body)))), err
}

// decode reports false for anything but a sound value of this type. The
// checksum comes first, since both decoders allocate what a length tells them to.
func (c codec[V]) decode(encoded string, value *V) bool {
	rest, ok := strings.CutPrefix(encoded, c.fingerprint)
	if !ok || len(rest) < len(plainForm)+checksumBytes {
		return false
	}
	body := []byte(rest[1:])
	body, sum := body[:len(body)-checksumBytes], binary.LittleEndian.Uint32(body[len(body)-checksumBytes:])
	if uint32(xxhash.Sum64(body)) != sum {
		return false
	}
	switch rest[:1] {
	case plainForm:
		return msgpack.UnmarshalAsArray(body, value) == nil
	case compressedForm:
		body, err := decompressor().DecodeAll(body, nil)
		return err == nil && msgpack.UnmarshalAsArray(body, value) == nil
	default:
		return false
	}
}

// same compares two values, either of which may be nil, in what survives being stored.
func (c codec[V]) same(a, b *V) bool {
	if a == nil || b == nil {
		return a == b
	}
	var stored [2]V
	for i, value := range []*V{a, b} {
		encoded, _ := c.encode(value) // What cannot be stored compares as zero.
		c.decode(encoded, &stored[i])
	}
	return reflect.DeepEqual(stored[0], stored[1])
}
