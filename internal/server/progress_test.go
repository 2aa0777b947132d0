package server

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAWriteStallsWhenItIsTooSlowToFinish(t *testing.T) {
	const chunkCount = 200
	for name, c := range map[string]struct {
		chunkInterval time.Duration
		expected      bool
	}{
		"in time":  {writeTimeout / chunkCount, false},
		"too slow": {3 * writeTimeout / chunkCount, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var p writeProgress
			p.begin(readClock())
			for range chunkCount / 2 { // The kernel's buffer takes these at once.
				p.advance(1, chunkCount)
			}
			for range 20 {
				time.Sleep(c.chunkInterval)
				p.advance(1, chunkCount)
			}
			assert.Equal(t, c.expected, p.isStalled(), name)
			time.Sleep(maxCredit + time.Millisecond)
			assert.True(t, p.isStalled(), name)
			p.end()
			assert.False(t, p.isStalled(), name)
		})
	}
}
