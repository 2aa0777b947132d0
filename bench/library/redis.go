package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisServer is a Redis of the benchmark's own, on loopback.
type redisServer struct {
	address string
	dir     string // empty, so that no dump is loaded
	process *exec.Cmd
}

func startRedis(ctx context.Context) (*redisServer, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &redisServer{address: free.Addr().String()}
	host, port, _ := net.SplitHostPort(s.address)
	if err := free.Close(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "larder-library"); err != nil {
		return nil, err
	}
	s.process = exec.Command("redis-server", "--bind", host, "--port", port, "--save", "", "--dir", s.dir)
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := s.process.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(s.dir))
	}
	if err := s.await(ctx); err != nil {
		s.stop()
		return nil, fmt.Errorf("redis-server did not start: %w", err)
	}
	return s, nil
}

// await also checks who has the port, since the benchmark flushes whoever does.
func (s *redisServer) await(ctx context.Context) error {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", s.address)
		if err == nil {
			_ = conn.Close() // It carried nothing.
			break
		}
		if time.Now().After(deadline) {
			return err
		}
	}
	client := redis.NewClient(&redis.Options{Addr: s.address})
	defer client.Close()
	info := client.InfoMap(ctx, "server")
	if info.Err() == nil && info.Item("Server", "process_id") != fmt.Sprint(s.process.Process.Pid) {
		return fmt.Errorf("another Redis took %s", s.address)
	}
	return info.Err()
}

func (s *redisServer) flush(ctx context.Context) error {
	client := redis.NewClient(&redis.Options{Addr: s.address})
	defer client.Close()
	return client.FlushAll(ctx).Err()
}

func (s *redisServer) stop() {
	_ = s.process.Process.Kill() // It may have exited already.
	_ = s.process.Wait()
	_ = os.Remove(s.dir)
}
