package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestBodiesOfEverySizeArriveWholeOnOneConnection(t *testing.T) {
	body := func(size int) []byte { return bytes.Repeat([]byte("0123456789a"), size)[:size] }
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() {
		served <- Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			size, _ := strconv.Atoi(r.URL.RawQuery)
			w.Header().Set("Content-Length", r.URL.RawQuery)
			writeBody(w, r, body(size))
		}), new(Probes), slog.Default())
	}()

	client := &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxConnsPerHost: 1}}
	for _, size := range []int{0, 1, 4000, netHTTPBuffer, netHTTPBuffer + 1, 10, 2 * netHTTPBuffer, 15_000, 3 << 20, 1} {
		response, err := client.Get(fmt.Sprintf("http://%s/?%d", listener.Addr(), size))
		require.NoError(t, err)
		got, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.True(t, bytes.Equal(body(size), got), "a body of %d bytes", size)
	}
	stop()
	require.NoError(t, <-served)
}

func TestAHandlerLearnsOfAHangUpAndPipelinedRequestsAreAnswered(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served, begun, cancelled := make(chan error), make(chan struct{}), make(chan struct{})
	go func() {
		served <- Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/slow":
				time.Sleep(3 * hangUpDelay)
			case "/endless":
				close(begun)
				<-r.Context().Done()
				close(cancelled)
			}
			_, _ = io.WriteString(w, r.URL.Path)
		}), new(Probes), slog.Default())
	}()
	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	paths, answers := []string{"/slow", "/quick", "/slow", "/endless"}, bufio.NewReader(conn)
	for _, path := range paths {
		_, err := fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: larder\r\n\r\n", path)
		require.NoError(t, err)
		time.Sleep(time.Millisecond) // So that it arrives while the one before is being handled.
	}
	for _, path := range paths[:3] {
		response, err := http.ReadResponse(answers, nil)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		require.Equal(t, path, string(body))
	}
	<-begun
	require.NoError(t, conn.Close())
	<-cancelled
	stop()
	require.NoError(t, <-served)
}
