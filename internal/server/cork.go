package server

import (
	"bytes"
	"context"
	"net"
	"net/http"

	"github.com/larder/larder/internal/buffers"
)

// net/http sends the first 4 KiB of an answer and the rest separately. For a
// cached answer that second system call is a large part of the work, so connections
// can be corked: they hold the first part back and send both together.
const netHTTPBuffer = 4 << 10

type corkListener struct{ net.Listener }

func (l corkListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &corkConn{TCPConn: tcp}, err
	}
	return conn, err
}

// corkConn is written to by one goroutine at a time.
type corkConn struct {
	*net.TCPConn
	reads    readDeadline
	corked   bool
	held     *bytes.Buffer
	deadline writeDeadline
	progress writeProgress
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// writeBody writes a response's whole body, whose length the header has given.
func writeBody(w http.ResponseWriter, r *http.Request, body []byte) {
	conn, ok := r.Context().Value(connKey{}).(*corkConn)
	if ok && len(body) > netHTTPBuffer {
		conn.corked = true
		defer conn.uncork()
	}
	_, _ = w.Write(body) // A client that has left needs no answer.
	if flusher, ok := w.(http.Flusher); ok && len(body) > netHTTPBuffer {
		flusher.Flush()
	}
}

// uncork sends what is held, should net/http have needed only one write after all.
func (c *corkConn) uncork() {
	if c.corked = false; c.held != nil {
		_, _ = c.Write(nil) // net/http finds a broken connection at its next read.
	}
}

func (c *corkConn) Write(data []byte) (int, error) {
	if c.corked {
		c.corked, c.held = false, buffers.Get()
		return c.held.Write(data)
	}
	now := readClock()
	c.deadline.extend(c.TCPConn, now)
	c.progress.begin(now)
	defer c.progress.end()
	if len(data) > pacedBytes {
		limitUnsentBytes(c.TCPConn)
	}
	for written := 0; ; {
		count, err := c.writeChunk(data[written:min(written+chunkBytes, len(data))])
		if written += count; err != nil || written == len(data) {
			return written, err
		}
		c.progress.advance(count, len(data))
	}
}

func (c *corkConn) writeChunk(data []byte) (int, error) {
	if c.held == nil {
		return c.TCPConn.Write(data)
	}
	held := c.held
	c.held = nil
	defer buffers.Put(held)
	written, err := (&net.Buffers{held.Bytes(), data}).WriteTo(c.TCPConn)
	return max(0, int(written)-held.Len()), err
}
