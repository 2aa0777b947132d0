package app

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/doctor"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/persisted"
	"github.com/larder/larder/internal/telemetry"
)

// doctorPatience is how long a server has to answer each round of questions.
const doctorPatience = 2 * time.Second

type doctorCommand struct {
	Ready bool `help:"Only ask the running process at the operators' address whether it is ready, as a container's health check."`
}

func (c doctorCommand) Run(ctx context.Context, in *invocation) error {
	if c.Ready {
		return in.askReady(ctx)
	}
	var settings, db, redis, broker doctor.Section
	var others company
	var examining sync.WaitGroup
	examining.Go(func() { settings = in.examineSettings(ctx) })
	examining.Go(func() { db, others = in.examineDatabase(ctx) })
	examining.Go(func() { redis = in.examineRedis(ctx) })
	examining.Go(func() { broker = in.examineBroker(ctx) })
	examining.Wait()
	in.examineSharing(ctx, &redis, others)

	report := doctor.Report{settings, db, redis, broker}
	_, err := fmt.Fprint(in.stdout, report)
	return cmp.Or(report.Err(), err)
}

// examineSettings covers what parsing the command line does not, short of the services.
func (in *invocation) examineSettings(ctx context.Context) doctor.Section {
	s := doctor.Section{Title: "Settings"}
	opsListen := cmp.Or(in.OpsListen, defaultOpsListen)
	public, ops := examineAddress(ctx, &s, "LARDER_LISTEN", in.Listen), examineAddress(ctx, &s, "LARDER_OPS_LISTEN", opsListen)
	if ops != nil && !ops.IP.IsLoopback() {
		s.Warn("other machines can reach LARDER_OPS_LISTEN, which asks for no password").Advise("Keep it on a private network.")
	}
	if public != nil && ops != nil && in.OpsListen != "" && overlap(public, ops) {
		s.Fail("LARDER_LISTEN and LARDER_OPS_LISTEN are the same address").Advise("Give each its own port.")
	}
	if _, err := money.ParseCurrency(cmp.Or(in.Currency, defaultCurrency)); err != nil {
		s.Fail("LARDER_CURRENCY: %s", err)
	}
	if _, stop, err := telemetry.Start(ctx, release(), in.logger); err != nil {
		s.Fail("%s", err)
	} else {
		stop() // It has contacted nothing.
	}
	if !in.Cache {
		s.Warn("LARDER_CACHE is false, so every read goes to the database").Advise("Unset it, unless you are measuring.")
	}

	manifests := in.manifests()
	switch _, err := persisted.Load(manifests, graph.Checker()); {
	case err != nil:
		s.Fail("LARDER_PERSISTED_QUERIES: %s", err)
	case len(manifests) > 0:
		s.OK("every document in LARDER_PERSISTED_QUERIES is valid")
	case in.PersistedOnly:
		s.Warn("LARDER_PERSISTED_ONLY is set with no manifest, so only admins can use the API").Advise("Set LARDER_PERSISTED_QUERIES.")
	}
	return s
}

// examineAddress returns nil for an address that cannot be listened on. It
// tries the host on another port, since a running server may have this one.
func examineAddress(ctx context.Context, s *doctor.Section, setting, address string) *net.TCPAddr {
	ctx, cancel := context.WithTimeout(ctx, doctorPatience)
	defer cancel()
	unusable := func(err error) *net.TCPAddr {
		s.Fail("%s is %q: %s", setting, address, err).Advise("Give it an address of this machine and a port, as host:port.")
		return nil
	}
	host, service, err := net.SplitHostPort(cmp.Or(address, ":0"))
	if err != nil {
		return unusable(err)
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	if err != nil {
		return unusable(err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return unusable(err)
	}
	defer listener.Close()
	s.OK("%s is %s", setting, address)
	return &net.TCPAddr{IP: listener.Addr().(*net.TCPAddr).IP, Port: port}
}

func overlap(a, b *net.TCPAddr) bool {
	return a.Port != 0 && a.Port == b.Port && (a.IP.Equal(b.IP) || a.IP.IsUnspecified() || b.IP.IsUnspecified())
}

// askReady stands in for curl, which the container's image does not have.
func (in *invocation) askReady(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+cmp.Or(in.OpsListen, defaultOpsListen)+"/readyz", nil)
	if err != nil {
		return fmt.Errorf("LARDER_OPS_LISTEN: %w", err)
	}
	client := http.Client{Timeout: 2 * doctorPatience, Transport: new(http.Transport)} // With no proxy.
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("no Larder process answers at LARDER_OPS_LISTEN: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", request.URL, response.Status)
	}
	return nil
}
