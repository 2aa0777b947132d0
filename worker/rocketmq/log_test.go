package rocketmq

import (
	"testing"

	liberrors "github.com/apache/rocketmq-client-go/v2/errors"
	"github.com/apache/rocketmq-client-go/v2/rlog"
	"github.com/stretchr/testify/require"
)

func TestLibraryLog(t *testing.T) {
	lines, log := newLogLines()
	var l libraryLog
	l.to.Store(log)

	l.Info("update offset to broker success", nil)
	l.Warning("pull message from broker error", map[string]any{rlog.LogKeyUnderlayError: liberrors.ErrRequestTimeout.Error()})
	l.Error("fetch offset of mq from broker error", map[string]any{rlog.LogKeyUnderlayError: liberrors.ErrService})
	require.Empty(t, lines)

	l.Warning("trouble", map[string]any{"broker": "a", "message": oneMessage, "messages": oneMessage})
	require.Contains(t, receive(t, lines), `level=WARN msg="rocketmq client: trouble" broker=a`+"\n")
}
