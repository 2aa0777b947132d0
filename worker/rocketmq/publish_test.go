package rocketmq

import (
	"context"
	"testing"

	client "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/stretchr/testify/require"
)

func TestBatches(t *testing.T) {
	const half = maxBatchBytes/2 - messageOverheadBytes
	for _, tc := range []struct {
		name        string
		sizes, want []int
	}{
		{"nothing", nil, nil},
		{"exactly full", []int{half, half}, []int{2}},
		{"one byte over", []int{half, half + 1}, []int{1, 1}},
		{"oversized bodies go alone", []int{maxBatchBytes, 1, 1, maxBatchBytes, 1}, []int{1, 2, 1, 1}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var bodies [][]byte
			for _, size := range tc.sizes {
				bodies = append(bodies, make([]byte, size))
			}
			var got []int
			for _, batch := range batches(bodies) {
				got = append(got, len(batch))
			}
			require.Equal(t, tc.want, got)
		})
	}
}

type stubProducer struct {
	client.Producer
	send func() primitive.SendStatus
}

func (p stubProducer) SendSync(context.Context, ...*primitive.Message) (*primitive.SendResult, error) {
	return &primitive.SendResult{Status: p.send()}, nil
}

func TestSendAcceptsOnlySendOK(t *testing.T) {
	s := sender{producer: stubProducer{send: func() primitive.SendStatus { return primitive.SendFlushDiskTimeout }}}
	require.ErrorContains(t, s.send(t.Context(), "events", [][]byte{[]byte("a")}), "could not flush")
	require.True(t, s.failed.Load())
}

func TestSendLeavesAStuckLibraryBehind(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := sender{producer: stubProducer{send: func() primitive.SendStatus {
		cancel()
		<-t.Context().Done()
		return primitive.SendOK
	}}}
	require.ErrorIs(t, s.send(ctx, "events", [][]byte{[]byte("a")}), context.Canceled)
}
