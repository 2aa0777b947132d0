package cache

import (
	"context"
	"runtime"
	"sync"

	"github.com/redis/go-redis/v9"
)

const keysPerLook = 1000

// looks gathers the plain reads of flights that start together into one round trip.
type looks struct {
	sync.Mutex
	open *look // not yet sent, so it still reads after every caller's stamp
}

type look struct {
	keys  []Key
	found []held
	done  chan struct{}
}

// look returns what each key holds.
func (r *remote) look(ctx context.Context, keys []Key) []held {
	r.looks.Lock()
	l := r.looks.open
	leads := l == nil || len(l.keys)+len(keys) > keysPerLook
	if leads {
		l = &look{done: make(chan struct{})}
		r.looks.open = l
	}
	from := len(l.keys)
	l.keys = append(l.keys, keys...)
	r.looks.Unlock()

	if leads {
		runtime.Gosched() // Lets the flights that are ready to run join.
		r.looks.Lock()
		if r.looks.open == l {
			r.looks.open = nil
		}
		r.looks.Unlock()
		l.found = r.read(context.WithoutCancel(ctx), l.keys)
		close(l.done)
	}
	<-l.done
	return l.found[from : from+len(keys)]
}

func (r *remote) read(ctx context.Context, keys []Key) []held {
	groups, swept := r.groups(keys), r.swept.Load()
	replies := make([]*redis.SliceCmd, len(groups))
	_ = r.exchange(ctx, func(ctx context.Context, pipe redis.Pipeliner) { // A failed read has no values.
		for n, g := range groups {
			replies[n] = pipe.MGet(ctx, g.names...)
		}
	})
	found := make([]held, len(keys))
	for n, reply := range replies {
		values := reply.Val()
		if len(values) == 0 {
			continue
		}
		if text, _ := values[0].(string); mark(text).batch() >= swept {
			for at, i := range groups[n].indexes {
				found[i].generation = mark(text).generation()
				found[i].content, _ = values[1+at].(string)
			}
		}
	}
	return found
}
