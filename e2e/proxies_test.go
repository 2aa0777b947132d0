package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneClientOfAProxyCannotLockOutTheOthers(t *testing.T) {
	t.Parallel()
	for name, trustedProxies := range map[string]string{"loopback": "", "untrusted": "10.0.0.0/8"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, ops := bareSite(t).with("LARDER_RATE_LIMIT=2000", "LARDER_TRUSTED_PROXIES="+trustedProxies).monitored("serve")
			guest := server.guest()
			guest.do(register, obj{"handle": "mei", "name": "Mei", "password": password})
			signInFrom := func(address, password string) response {
				return guest.post(obj{"query": signIn, "variables": obj{"input": obj{"handle": "mei", "password": password}}}, "X-Forwarded-For", address)
			}
			forgedCount := 0
			inTime(t, "guessing is refused", func() bool {
				forgedCount++
				return signInFrom(fmt.Sprintf("203.0.113.%d, 192.0.2.1", forgedCount%256), "a wrong guess").status == http.StatusTooManyRequests
			})
			session, err := signInFrom("192.0.2.2", password).decode()
			require.NoError(t, err)
			assert.NotEmpty(t, session.text("token"))

			state := string(ops.get("/dashboard/state").body)
			if trustedProxies == "" {
				assert.NotContains(t, state, "X-Forwarded-For is arriving from 127.0.0.1")
				return
			}
			assert.Regexp(t, `X-Forwarded-For is arriving from 127\.0\.0\.1.*LARDER_TRUSTED_PROXIES`, state)
			assert.Equal(t, 1, strings.Count(server.stderr.String(), `"proxy":"127.0.0.1"`))
		})
	}
}
