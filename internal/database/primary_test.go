package database

import (
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// fakeSocket only notes that it was closed.
type fakeSocket struct {
	*net.TCPConn
	isClosed bool
}

func (s *fakeSocket) Close() error {
	s.isClosed = true
	return nil
}

func TestWhichServersAreAdmitted(t *testing.T) {
	primary, replacement := serverInfo{instance: "a"}, serverInfo{instance: "b"}
	demoted, replica := serverInfo{instance: "a", isReadOnly: true}, serverInfo{instance: "b", isReadOnly: true}
	startedAt := func(second int64) serverInfo {
		return serverInfo{instance: "a", startedAfter: time.Unix(second-1, 0), startedBefore: time.Unix(second+1, 0)}
	}
	fence := func(db *DB) { db.Fence(primary.id()) }
	for name, c := range map[string]struct {
		first, second           serverInfo
		between                 func(*DB)
		expectedErr             error
		closesFirst, isNewEpoch bool
	}{
		"the same server":                         {first: primary, second: primary},
		"the same server, now read-only":          {first: primary, second: demoted},
		"a new primary":                           {first: demoted, second: replacement, closesFirst: true, isNewEpoch: true},
		"a replica":                               {first: primary, second: replica, expectedErr: ErrReadOnly},
		"a fenced server":                         {first: demoted, between: fence, second: demoted, expectedErr: ErrReadOnly, closesFirst: true, isNewEpoch: true},
		"a fenced server that is primary again":   {first: demoted, between: fence, second: primary, closesFirst: true, isNewEpoch: true},
		"a primary, which cannot be fenced":       {first: primary, between: fence, second: primary},
		"a non-durable server":                    {first: startedAt(10), second: startedAt(11)},
		"a non-durable server that has restarted": {first: startedAt(10), second: startedAt(20), isNewEpoch: true},
	} {
		t.Run(name, func(t *testing.T) {
			db := &DB{primary: &primaryTracker{logger: slog.New(slog.DiscardHandler), sockets: map[*trackedSocket]struct{}{}}}
			first := &fakeSocket{}
			require.NoError(t, db.primary.admit(&trackedSocket{first, db.primary}, c.first))
			if c.between != nil {
				c.between(db)
			}
			require.ErrorIs(t, db.primary.admit(&trackedSocket{&fakeSocket{}, db.primary}, c.second), c.expectedErr)
			require.Equal(t, c.closesFirst, first.isClosed, "whether the first connection is closed")
			require.Equal(t, c.isNewEpoch, db.Epoch() > 0, "whether the epoch has advanced")
		})
	}
}
