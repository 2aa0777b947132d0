//go:build !linux && !darwin

package server

import "net"

// limitUnsentBytes needs TCP_NOTSENT_LOWAT, which this system lacks.
func limitUnsentBytes(*net.TCPConn) {}
