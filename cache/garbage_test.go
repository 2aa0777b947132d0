package cache_test

import (
	"context"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

// recipe has one of each kind of thing that is decoded.
type recipe struct {
	Title string
	Steps []struct {
		Text  string
		Image *string
	}
	Counts map[string]int64
	Data   []byte
	Price  float64
	Public bool
}

const (
	zstdMagic = "\x28\xb5\x2f\xfd"
	// A value's kind, generation and fingerprint.
	headerBytes = 1 + 6 + 4
)

// None of these is a value, though it follows a value's header.
var garbage = []string{
	"", "p", "z", "m", "?",
	"p\x96\xa1a\x90\x80\xc0\x00\xc3", // another recipe, with no checksum
	"p\xc1",                          // a code that MessagePack never uses
	"p\x96",                          // fields are missing
	"p\x96\xa5ab",                    // the text is cut short
	"p\x96\xdb\xff\xff\xff\xff",      // 4 GiB of text
	"p\x96\xa0\xdd\x7f\xff\xff\xff",  // two billion steps
	"p\x96\xa0\x91\x92",
	"p\x96\xa0\x90\xdf\x7f\xff\xff\xff",     // two billion counts
	"p\x96\xa0\x90\x80\xc6\x7f\xff\xff\xff", // 2 GiB of data
	"p\xc9\x7f\xff\xff\xff\xff",             // an extension of 2 GiB
	"p" + strings.Repeat("\x91", 100_000),
	"z" + zstdMagic,
	"z" + zstdMagic + "\x80\x00\x00\x00\x00\x3f" + strings.Repeat("\xff", 32<<10), // a frame that claims 1 GiB
	"z" + zstdMagic + "\x00\x98\x01\x00\x00",                                      // a window of 512 MiB
	"m1 L", "m0 ", "m-1 ", "m9223372036854775807 ", "m99999999999999999999 L",
}

// readThrough puts content under a key, behind a real value's header or not, and
// reads it. Whatever it is, the read must give the row and allocate little.
func readThrough(t *testing.T, content string, headed bool) {
	w, want := newEmbeddedWorld(t), recipe{Title: "Congee"}
	table := func() *cache.Table[int64, recipe] {
		return cache.NewTable(w.process(impatient).cache, cache.TableOptions[int64, recipe]{
			Name: "recipe", Load: func(context.Context, []int64) (map[int64]*recipe, error) {
				return map[int64]*recipe{1: &want}, nil
			},
		})
	}
	_, err := table().Get(t.Context(), 1)
	require.NoError(t, err)
	name := w.redis.Keys(t.Context(), "*recipe:1").Val()[0]
	if headed {
		content = w.content(name)[:headerBytes] + content
	}
	w.do("set", name, content)

	reader := table()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, err := reader.Get(t.Context(), 1)
	runtime.ReadMemStats(&after)

	require.NoError(t, err)
	require.Equal(t, &want, got)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20+256*len(content)), "bytes allocated")
}

func FuzzGarbageUnderAKeyIsAMiss(f *testing.F) {
	for _, content := range garbage {
		f.Add(content, true)
	}
	for _, content := range []string{"", "V", "A", "L", "?"} {
		f.Add(content, false)
	}
	f.Fuzz(readThrough)
}

func TestValueWithAnyByteChangedIsAMiss(t *testing.T) {
	w := newEmbeddedWorld(t)
	writer, reader := w.process(), w.process()
	w.commit(1, "Congee")
	reader.read(1)
	sound := w.content(w.key(1))
	for at := range sound {
		damaged := []byte(sound)
		damaged[at] ^= 1
		writer.write(1, "Congee")
		w.do("set", w.key(1), damaged)

		loads := w.loads.Load()
		require.Equal(t, "Congee", reader.read(1))
		require.Equal(t, loads+1, w.loads.Load(), "byte %d", at)
	}
}
