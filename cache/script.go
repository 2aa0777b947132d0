package cache

import (
	"cmp"
	"context"

	"github.com/redis/go-redis/v9"
)

// script is Lua that returns a list of strings.
type script struct{ source, hash string }

func newScript(source string) script { return script{source, redis.NewScript(source).Hash()} }

// call is one run of a script. It has no reply if it failed.
type call struct {
	names []string
	args  []any
	reply []string
}

// sentOnce keeps go-redis from sending a command again when its reply is lost.
// A delayed first copy could otherwise put back a lease that a write has voided.
type sentOnce struct{ *redis.Cmd }

func (sentOnce) NoRetry() bool { return true }

// run makes the calls in one round trip, and one more if Redis does not know the script.
func (r *remote) run(ctx context.Context, s script, calls []*call) error {
	unknown, err := r.send(ctx, "evalsha", s.hash, calls)
	_, secondErr := r.send(ctx, "eval", s.source, unknown) // These did not run, so this is no second copy.
	return cmp.Or(err, secondErr)
}

func (r *remote) send(ctx context.Context, verb, body string, calls []*call) (unknown []*call, err error) {
	if len(calls) == 0 {
		return nil, nil
	}
	commands := make([]*redis.Cmd, len(calls))
	_ = r.exchange(ctx, func(ctx context.Context, pipe redis.Pipeliner) { // Each command has its own error.
		for i, c := range calls {
			args := append(make([]any, 0, 3+len(c.names)+len(c.args)), verb, body, len(c.names))
			for _, name := range c.names {
				args = append(args, name)
			}
			commands[i] = redis.NewCmd(ctx, append(args, c.args...)...)
			_ = pipe.Process(ctx, sentOnce{commands[i]}) // Only queues it.
		}
	})
	for i, command := range commands {
		var callErr error
		if calls[i].reply, callErr = command.StringSlice(); redis.HasErrorPrefix(callErr, "NOSCRIPT") {
			unknown = append(unknown, calls[i])
		} else {
			err = cmp.Or(err, callErr)
		}
	}
	return unknown, err
}
