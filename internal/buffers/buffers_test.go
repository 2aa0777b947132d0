package buffers

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGrowKeepsTheContentsAndGetReturnsOnlySmallBuffers(t *testing.T) {
	for _, capacity := range []int{SmallBytes, SmallBytes + 1, 100_000, maxPooledBytes, maxPooledBytes + 1} {
		for range 3 {
			buffer := Get()
			require.Zero(t, buffer.Len())
			require.LessOrEqual(t, buffer.Cap(), SmallBytes)
			buffer.WriteString("contents")
			Grow(buffer, capacity)
			require.Equal(t, "contents", buffer.String())
			require.Equal(t, RoundCapacity(capacity), buffer.Cap())
			require.GreaterOrEqual(t, buffer.Cap(), capacity)
			Put(buffer)
		}
	}
}
