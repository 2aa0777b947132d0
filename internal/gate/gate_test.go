package gate

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkIsShedPastTheQueueOrThePatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, outcomes := New(1, 2, time.Second), make(chan error)
		require.NoError(t, g.Enter(t.Context()))
		for range 2 {
			go func() { outcomes <- g.Enter(t.Context()) }()
		}
		synctest.Wait()

		start := time.Now()
		assert.Equal(t, ErrBusy, g.Enter(t.Context()), "the queue is full")
		g.Leave()
		assert.NoError(t, <-outcomes)
		assert.Zero(t, time.Since(start))
		assert.Equal(t, ErrBusy, <-outcomes)
		assert.Equal(t, time.Second, time.Since(start))

		g.Leave()
		assert.NoError(t, g.Enter(t.Context()), "those who were shed hold no room")
	})
}
