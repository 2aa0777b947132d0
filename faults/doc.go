// Package faults breaks the services under three real Larder servers, and checks the promises on what clients saw.
//
// Each test starts its own Redis (standalone, Sentinel or Cluster), MariaDB, RocketMQ and servers on the loopback
// address. Writers and readers record a history while faults come and go, and a checker then judges it. The tests
// need Linux and what `scripts/services install` installs, and are skipped unless LARDER_TEST_REAL is 1.
//
//	go test ./faults -v                                        # each fault once
//	go test ./faults -v -run Faults/cluster -faults.only reshard
//	go test ./faults -v -timeout 0 -faults.for 10m -faults.seed 7  # in random order, on each topology
//	go test ./faults -v -timeout 0 -run Safeguards -faults.safeguards  # the checker must catch a weakened Larder
//
// The seed fixes the order of the faults, their victims and the load's choices, but not the timing. With -artifacts,
// the history and every process's log are kept.
//
// TestScale runs the drills at ten million cookbooks on the same rig. See docs/scale.md.
package faults
