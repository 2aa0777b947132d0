package inspect

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestClusterNodesKeepsFailedNodesAndCountsEachSlotOnce(t *testing.T) {
	l := parseClusterNodes(`a :7000@17000 myself,master - 0 0 1 connected 0-99 200 [200->-b]
b 10.0.0.2:7000@17000,two.example master - 0 0 7 connected 100-199 201-16383 [200-<-a]
c ::1:7000@17000 master,fail - 0 0 2 disconnected
d :0@0 slave,fail,noaddr a 0 0 1 disconnected
e 10.0.0.5:7000@17000 handshake - 0 0 0 connected
`, "10.0.0.1:7000")
	require.Equal(t, &layout{epoch: 7, members: []Member{
		{"10.0.0.1:7000", Primary, 101, ""}, {"10.0.0.2:7000", Primary, Slots - 101, "two.example"}, {"[::1]:7000", Primary, 0, ""}, {"d", Replica, 0, ""},
	}}, l)
}

func TestNewestLayoutIsNotThatOfANodeWhichMissedTheFailover(t *testing.T) {
	newest, refusal := &layout{make([]Member, 3), 5}, errors.New("refused")
	for range 20 { // The answers come in no order.
		chosen, err := newestLayout(map[string]*answer{
			"behind": {layout: &layout{make([]Member, 4), 4}}, "emptied": {layout: &layout{make([]Member, 1), 5}},
			"current": {layout: newest}, "refusing": {layoutErr: refusal}, "down": {},
		})
		require.NoError(t, err)
		require.Same(t, newest, chosen)
	}
}

func TestDemotedPrimaryServesNoSlots(t *testing.T) {
	demoted := (&answer{info: &Info{role: "slave"}}).describe(Member{Addr: "a", Role: Primary, Slots: Slots})
	require.Equal(t, Slots, RedisState{Nodes: []Node{demoted}}.Unserved())
}
