package redisconn

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/redis/go-redis/v9"
)

// shareCredentials makes a Sentinel URL's only set of credentials serve the data nodes, and the sentinels that require
// authentication. The library gives those before the host to the sentinels alone. A sentinel gains nothing from the data
// nodes' password, since it already chooses the address that the password is sent to.
func shareCredentials(o *redis.FailoverOptions, query url.Values) {
	hasSentinelCredentials := o.SentinelUsername != "" || o.SentinelPassword != ""
	if hasSentinelCredentials && query.Has("password") {
		return
	}
	if hasSentinelCredentials {
		o.Username, o.Password = cmp.Or(o.Username, o.SentinelUsername), o.SentinelPassword
	}
	if o.Password == "" {
		return
	}
	username, password, clientName := cmp.Or(o.SentinelUsername, o.Username, "default"), o.Password, o.ClientName
	// A sentinel with no authentication refuses an unknown user, and one with it refuses CLIENT SETNAME before AUTH.
	o.SentinelUsername, o.SentinelPassword, o.ClientName = "", "", ""
	o.OnConnect = func(ctx context.Context, conn *redis.Conn) error {
		err := conn.Ping(ctx).Err()
		if _, isRefused := errors.AsType[redis.Error](err); isRefused {
			err = conn.AuthACL(ctx, username, password).Err()
		}
		if err == nil && clientName != "" {
			err = conn.ClientSetName(ctx, clientName).Err()
		}
		return err
	}
}
