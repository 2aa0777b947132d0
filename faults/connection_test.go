//go:build linux

package faults

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

// connection sends one guest's queries. It costs far less than [client], whose CPU time the servers would lack.
// It never sends a request twice.
type connection struct {
	to      *server
	socket  net.Conn
	reader  *bufio.Reader
	request []byte
	answer  bytes.Buffer
}

// post fails unless the answer has data that is not null, and no errors.
func (c *connection) post(to *server, body []byte) (stale bool, err error) {
	if c.to != to {
		c.close()
		if c.socket, err = new(net.Dialer).DialContext(to.t.Context(), "tcp", strings.TrimPrefix(to.guest.origin, "http://")); err != nil {
			return false, err
		}
		c.to, c.reader = to, bufio.NewReaderSize(c.socket, 64<<10)
	}
	if stale, err = c.exchange(body); err != nil {
		c.close()
		return false, err
	}
	field, isData := bytes.CutPrefix(c.answer.Bytes(), []byte(`{"data":{`))
	_, value, _ := bytes.Cut(field, []byte(":"))
	if !isData || bytes.HasPrefix(value, []byte("null")) || bytes.Contains(value, []byte(`"errors":[`)) {
		return stale, fmt.Errorf("%.300s", c.answer.Bytes())
	}
	return stale, nil
}

func (c *connection) exchange(body []byte) (stale bool, _ error) {
	c.request = fmt.Appendf(c.request[:0],
		"POST /graphql HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", localhost, len(body), body)
	_ = c.socket.SetDeadline(time.Now().Add(requestTimeout)) // The write reports a closed connection.
	if _, err := c.socket.Write(c.request); err != nil {
		return false, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	c.answer.Reset()
	_, err = c.answer.ReadFrom(response.Body)
	if response.Close {
		c.close()
	}
	return response.Header.Get("Larder-Stale") == "true", err
}

func (c *connection) close() {
	if c.to != nil {
		c.socket.Close()
		c.to = nil
	}
}
