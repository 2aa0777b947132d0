package server

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/ratelimit"
)

func TestSlowUploadsFromOneAddressLeaveRoomForOthers(t *testing.T) {
	handler := newHandler(t)
	uploads := &handler.uploads
	post := func(from string, rest io.Reader) int {
		body := io.MultiReader(strings.NewReader(`{"query":"{ __typename }"}`+strings.Repeat(" ", smallBodyBytes)), rest)
		r, w := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/graphql", body), httptest.NewRecorder()
		r.RemoteAddr, r.Header = from, http.Header{"Content-Type": {plainJSON}}
		handler.ServeHTTP(w, r)
		return w.Code
	}
	const burst = 2 * maxLargeBodies
	stalled, finish := io.Pipe()
	var slow sync.WaitGroup
	for range burst {
		slow.Go(func() { assert.Equal(t, http.StatusOK, post("192.0.2.1:5", stalled)) })
	}
	assert.Eventually(t, func() bool {
		uploads.mu.Lock()
		defer uploads.mu.Unlock()
		own := uploads.byAddress[ratelimit.Client{Address: netip.MustParseAddr("192.0.2.1")}.Key()]
		return own != nil && own.users == burst
	}, 10*time.Second, time.Millisecond)
	assert.Equal(t, http.StatusOK, post("192.0.2.2:5", http.NoBody))
	require.NoError(t, finish.Close())
	slow.Wait()
	assert.Empty(t, uploads.byAddress)
}
