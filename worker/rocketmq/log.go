package rocketmq

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	liberrors "github.com/apache/rocketmq-client-go/v2/errors"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/rlog"
)

// levelTrace is for the library's debug lines, one or more for every pull.
const levelTrace = slog.LevelDebug - 4

// The library's logger and panic handler are unguarded globals, so they are
// set only once, and their destination is what changes.
var installedLog = sync.OnceValue(func() *libraryLog {
	l := new(libraryLog)
	l.to.Store(slog.Default())
	rlog.SetLogger(l)
	primitive.DefaultPanicHandler = func(value any) {
		l.Error("panic", map[string]any{"value": value, rlog.LogKeyStack: string(debug.Stack())})
	}
	return l
})

func sendLibraryLogsTo(log *slog.Logger) { installedLog().to.Store(log) }

// libraryLog adapts slog to [rlog.Logger].
type libraryLog struct {
	to atomic.Pointer[slog.Logger]
}

func (l *libraryLog) Debug(msg string, fields map[string]any)   { l.write(levelTrace, msg, fields) }
func (l *libraryLog) Info(msg string, fields map[string]any)    { l.write(slog.LevelDebug, msg, fields) }
func (l *libraryLog) Warning(msg string, fields map[string]any) { l.write(slog.LevelWarn, msg, fields) }
func (l *libraryLog) Error(msg string, fields map[string]any)   { l.write(slog.LevelError, msg, fields) }
func (l *libraryLog) Fatal(msg string, fields map[string]any)   { l.write(slog.LevelError, msg, fields) }
func (l *libraryLog) Level(string)                              {}
func (l *libraryLog) OutputPath(string) error                   { return nil }

func (l *libraryLog) write(level slog.Level, msg string, fields map[string]any) {
	if level > slog.LevelDebug && isRoutine(msg, fields) {
		level = slog.LevelDebug
	}
	ctx, log := context.Background(), l.to.Load()
	if !log.Enabled(ctx, level) {
		return
	}
	attrs := make([]slog.Attr, 0, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		// These two hold whole messages, whose bodies do not belong in a log.
		if key != "message" && key != rlog.LogKeyMessages {
			attrs = append(attrs, slog.String(key, fmt.Sprint(fields[key])))
		}
	}
	log.LogAttrs(ctx, level, "rocketmq client: "+msg, attrs...)
}

// isRoutine picks out what the library warns of whenever a consumer is busy,
// hands a queue over or stops.
func isRoutine(msg string, fields map[string]any) bool {
	cause := fmt.Sprint(fields[rlog.LogKeyUnderlayError])
	switch msg {
	case "processQueue is dropped without process consume result.",
		"consumer state error",
		"the cached message count exceeds the threshold, so do flow control",
		"the cached message size exceeds the threshold, so do flow control",
		"the queue's messages span too long, so do flow control":
		return true
	case "pull message from broker error":
		// Pulls left waiting by a stopped consumer time out 30 s later.
		return cause == liberrors.ErrRequestTimeout.Error()
	}
	return cause == liberrors.ErrService.Error()
}
