//go:build linux || darwin

package server

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitUnsentBytes makes a write advance as the client reads. By default the kernel
// takes megabytes at once, and wakes the writer only when a third of them have gone.
func limitUnsentBytes(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		// Without it, progress is only measured more coarsely.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, chunkBytes)
		})
	}
}
