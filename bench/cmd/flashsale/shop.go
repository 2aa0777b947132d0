package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const reserve = `{"query":"mutation Reserve($input: ReserveStockInput!) { reserveStock(input: $input) { ` +
	`reservation { id status total { amount } expiresAt } userErrors { code } } }",` +
	`"variables":{"input":{"lines":[{"skuId":%q,"quantity":1}],"idempotencyKey":"%s-%d"}}}`

// shop is a running Larder, with its worker and its default settings but for the rate limit.
type shop struct {
	options
	server      *exec.Cmd
	public, ops string
	admin       string
	tokens      []string
	products    int
}

func startShop(ctx context.Context, o options, dsn string) (s *shop, err error) {
	s = &shop{options: o}
	if s.public, s.ops, err = freeAddresses(); err != nil {
		return nil, err
	}
	larder := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, o.binary, args...)
		cmd.Env = []string{
			"LARDER_MYSQL_DSN=" + dsn, "LARDER_REDIS_URL=" + o.redis, "LARDER_LISTEN=" + s.public, "LARDER_OPS_LISTEN=" + s.ops, "LARDER_RATE_LIMIT=off",
		}
		cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		return cmd
	}
	token, err := larder("token", "admin", "--admin").Output()
	if err != nil {
		return nil, err
	}
	s.admin, s.server = strings.TrimSpace(string(token)), larder("serve")
	if err := s.server.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, err := s.ask("{ __typename }", "__typename"); err == nil {
			return s, nil
		} else if time.Now().After(deadline) || ctx.Err() != nil {
			s.stop()
			return nil, err
		}
	}
}

func freeAddresses() (a, b string, err error) {
	for _, address := range []*string{&a, &b} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", "", err
		}
		defer listener.Close()
		*address = listener.Addr().String()
	}
	return a, b, nil
}

func (s *shop) stop() {
	_ = s.server.Process.Kill() // Its database is about to be dropped.
	_ = s.server.Wait()
}

// ask runs an operation as the admin, on a connection of its own, and returns the text of one key of the answer.
func (s *shop) ask(operation, key string) (string, error) {
	c, err := dial(s.public)
	if err != nil {
		return "", err
	}
	defer c.Close()
	return c.ask(s.admin, operation, key)
}

// crowd opens the connections and rushes the server.
func (s *shop) crowd(ctx context.Context, count int, request func(c *connection, n int) error) (result, error) {
	connections := make([]*connection, s.connections)
	for i := range connections {
		c, err := dial(s.public)
		if err != nil {
			return result{}, err
		}
		defer c.Close()
		connections[i] = c
	}
	return rush(ctx, len(connections), count, func(i, n int) error { return request(connections[i], n) })
}

func (s *shop) signIn(ctx context.Context) error {
	s.tokens = make([]string, s.buyers)
	_, err := s.crowd(ctx, s.buyers, func(c *connection, n int) (err error) {
		s.tokens[n], err = c.ask(s.admin, fmt.Sprintf(`mutation { signInAs(handle: "buyer%d") { token } }`, n), "token")
		return err
	})
	return err
}

// sell sells out a new product, and then turns as many buyers away. It checks every answer, and the stock that is left.
func (s *shop) sell(ctx context.Context, profileDir string) (accepted, refused result, err error) {
	s.products++
	sku, err := s.ask(fmt.Sprintf(`mutation { saveSku(input: {code: "WOK-%d", title: "Wok", price: "16.80"}) { sku { id } } }`, s.products), "id")
	if err != nil {
		return accepted, refused, err
	}
	_, err = s.ask(fmt.Sprintf(`mutation { adjustStock(input: {skuId: %q, delta: %d, idempotencyKey: %[1]q}) { stock { id } } }`, sku, s.units), "id")
	if err != nil {
		return accepted, refused, err
	}
	wave := func(name string, want []byte) (result, error) {
		defer s.profile(profileDir, name)()
		keys := sku + "-" + name
		return s.crowd(ctx, s.units, func(c *connection, n int) error {
			answer, err := c.post(s.tokens[n%s.buyers], reserve, sku, keys, n)
			if err == nil && !bytes.Contains(answer, want) {
				err = fmt.Errorf("a buyer who should have been %s got %s", name, answer)
			}
			return err
		})
	}
	if accepted, err = wave("accepted", []byte(`"status":"HELD","total":{"amount":"16.80"}`)); err != nil {
		return accepted, refused, err
	}
	time.Sleep(2 * time.Second) // The worker's last rows must not fall in the next wave.
	if refused, err = wave("refused", []byte(`"userErrors":[{"code":"OUT_OF_STOCK"}]`)); err != nil {
		return accepted, refused, err
	}
	reserved, err := s.ask(fmt.Sprintf(`{ stock(skuId: %q) { reserved } }`, sku), "reserved")
	if err == nil && reserved != fmt.Sprint(s.units) {
		err = fmt.Errorf("%s units are reserved of %d", reserved, s.units)
	}
	return accepted, refused, err
}

// profile saves the next two seconds of the server's CPU profile, unless dir is empty.
func (s *shop) profile(dir, name string) (wait func()) {
	if dir == "" {
		return func() {}
	}
	saved := make(chan error)
	go func() {
		response, err := http.Get("http://" + s.ops + "/debug/pprof/profile?seconds=2")
		if err == nil {
			var profile []byte
			profile, err = io.ReadAll(response.Body)
			err = errors.Join(err, response.Body.Close(), os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name+".pprof"), profile, 0o644))
		}
		saved <- err
	}()
	return func() {
		if err := <-saved; err != nil {
			log.Print("cannot save a profile: ", err)
		}
	}
}
