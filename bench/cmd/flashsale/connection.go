package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"time"
)

// connection is a bare HTTP client. net/http's would take much of the machine from the server.
type connection struct {
	net.Conn
	reader        *bufio.Reader
	body, request []byte
	answer        bytes.Buffer
}

func dial(address string) (*connection, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn, reader: bufio.NewReader(conn)}, conn.SetDeadline(time.Now().Add(10 * time.Minute))
}

// post sends a formatted body. The answer lasts until the next call.
func (c *connection) post(token, format string, args ...any) ([]byte, error) {
	c.body = fmt.Appendf(c.body[:0], format, args...)
	c.request = fmt.Appendf(c.request[:0], "POST /graphql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"+
		"Authorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", token, len(c.body), c.body)
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.answer.Reset()
	_, err = c.answer.ReadFrom(response.Body)
	return c.answer.Bytes(), err
}

// ask returns the text or the number under one key of an operation's answer.
func (c *connection) ask(token, operation, key string) (string, error) {
	answer, err := c.post(token, `{"query":%q}`, operation)
	if err != nil {
		return "", err
	}
	found := regexp.MustCompile(`"` + key + `":(?:"([^"]+)"|(\d+))`).FindSubmatch(answer)
	if found == nil {
		return "", fmt.Errorf("%s gave %s", operation, answer)
	}
	return string(found[1]) + string(found[2]), nil
}
