package rocketmq

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"
)

// The client library cannot list brokers, a group's members or its lag, and
// reports a refused topic as created. This file speaks just enough of RocketMQ's
// remoting protocol to do those things; messages go through the library.

// Request codes.
const (
	sendMessage    = 10
	pullMessages   = 11
	createTopic    = 17
	describeBroker = 28
	listGroup      = 38
	lookUpRoute    = 105
	listClusters   = 106
	listOffsets    = 208
)

// Reply codes.
const (
	success      = 0
	noPermission = 16
	topicMissing = 17
)

const (
	dialTimeout   = 3 * time.Second
	maxFrameBytes = 16 << 20 // RocketMQ's own limit
)

var errNotRemoting = errors.New("the reply is not in RocketMQ's remoting protocol")

// A header starts every request and reply.
type header struct {
	Code   int               `json:"code"`
	Remark string            `json:"remark,omitempty"`
	Fields map[string]string `json:"extFields,omitempty"`
}

// A refusal is a reply with any code but success.
type refusal struct {
	code   int
	remark string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("refused with code %d: %s", r.code, r.remark)
}

// A conn carries one request at a time to a name server or a broker. It is
// unusable after any error but a refusal.
type conn struct {
	addr        string
	socket      net.Conn
	credentials primitive.Credentials
}

func (t *Topic) dial(ctx context.Context, addr string) (*conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	socket, err := dialer.DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return &conn{addr: addr, socket: socket, credentials: t.credentials}, nil
}

func (c *conn) close() { _ = c.socket.Close() }

// call sends a request and decodes the reply's body into result, unless that
// is nil.
func (c *conn) call(ctx context.Context, code int, fields map[string]string, result any) error {
	defer context.AfterFunc(ctx, c.close)()

	if err := writeFrame(c.socket, header{Code: code, Fields: signFields(fields, c.credentials)}); err != nil {
		return causeOr(ctx, err)
	}
	reply, body, err := readFrame(c.socket)
	switch {
	case err != nil:
		return causeOr(ctx, err)
	case reply.Code != success:
		return &refusal{code: reply.Code, remark: reply.Remark}
	case result == nil:
		return nil
	}
	return decodeBody(body, result)
}

// causeOr prefers the reason that ctx ended to the error that its end provoked.
func causeOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// writeFrame writes the frame's length, the header's length and the header.
// The top byte of the header's length names its encoding, and zero is JSON.
func writeFrame(w io.Writer, h header) error {
	encoded, err := json.Marshal(h)
	if err != nil {
		return err
	}
	size := uint32(len(encoded)) //nolint:gosec // A header holds a few short names.
	frame := binary.BigEndian.AppendUint32(nil, 4+size)
	frame = binary.BigEndian.AppendUint32(frame, size)
	_, err = w.Write(append(frame, encoded...))
	return err
}

func readFrame(r io.Reader) (h header, body []byte, err error) {
	var size struct{ Frame, Header uint32 }
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return header{}, nil, err
	}
	if size.Frame < 4 || size.Frame > maxFrameBytes || size.Header > size.Frame-4 {
		return header{}, nil, errNotRemoting
	}
	frame := make([]byte, size.Frame-4)
	if _, err := io.ReadFull(r, frame); err != nil {
		return header{}, nil, err
	}
	if json.Unmarshal(frame[:size.Header], &h) != nil {
		return header{}, nil, errNotRemoting
	}
	return h, frame[size.Header:], nil
}

var (
	bareNumberKey = regexp.MustCompile(`([{,])(-?\d+):`)
	objectKey     = regexp.MustCompile(`\{[^{}]*\}:`)
)

// decodeBody reads RocketMQ's dialect of JSON, where a key may be a number or an object, with no quotes.
func decodeBody(body []byte, result any) error {
	body = objectKey.ReplaceAllFunc(body, func(key []byte) []byte { return fmt.Appendf(nil, `"%x":`, key) })
	return json.Unmarshal(bareNumberKey.ReplaceAll(body, []byte(`$1"$2":`)), result)
}
