package rocketmq

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadFrame(t *testing.T) {
	reply, body, err := readFrame(strings.NewReader("\x00\x00\x00\x13\x00\x00\x00\x0b" + `{"code":17}body`))
	require.NoError(t, err)
	require.Equal(t, header{Code: topicMissing}, reply)
	require.Equal(t, "body", string(body))
}

func TestReadFrameRejects(t *testing.T) {
	for _, tc := range []struct {
		name, input string
		want        error
	}{
		{"another protocol", "HTTP/1.1 400 Bad Request\r\n", errNotRemoting},
		{"empty frame", "\x00\x00\x00\x00\x00\x00\x00\x00", errNotRemoting},
		{"header beyond the frame", "\x00\x00\x00\x06\x00\x00\x00\x03{}", errNotRemoting},
		{"header not JSON", "\x00\x00\x00\x06\x00\x00\x00\x02no", errNotRemoting},
		{"cut short", "\x00\x00\x00\x06\x00\x00\x00\x02{", io.ErrUnexpectedEOF},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, _, err := readFrame(strings.NewReader(tc.input))
			require.ErrorIs(t, err, tc.want)
		})
	}
}

func TestMastersFromBareNumberKeys(t *testing.T) {
	var sets []replicaSet
	require.NoError(t, decodeBody([]byte(`[
		{"brokerAddrs":{1:"b-replica:10911",0:"b:10911"}},
		{"brokerAddrs":{1:"orphan:10911"}},
		{"brokerAddrs":{"0":"a:10911"}}
	]`), &sets))
	require.Equal(t, []string{"a:10911", "b:10911"}, masters(sets))
}
