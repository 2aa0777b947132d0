package app

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/larder/larder/internal/demo"
	"github.com/larder/larder/internal/shop"
)

type demoCommand struct{}

func (demoCommand) Run(ctx context.Context, in *invocation) error {
	if in.MySQLDSN != "" || in.RedisURL != "" || len(in.RocketMQ) > 0 {
		return errors.New("the demo runs only on the embedded engines, so that its sample data stays out of a real shop: " +
			"unset LARDER_MYSQL_DSN, LARDER_REDIS_URL and LARDER_ROCKETMQ, or use `larder serve`")
	}
	return in.withShop(ctx, resident, func(ctx context.Context, s *shop.Shop) error {
		public, err := in.openDoor(ctx, s, demo.Manifest())
		if err != nil {
			return err
		}
		if address := public.listener.Addr().(*net.TCPAddr); !address.IP.IsLoopback() {
			in.logger.Warn("other machines can reach this demo; the password and links that it prints give admin rights", "address", address.String())
		}
		origin := originOf(public.listener)
		welcome, err := demo.Prepare(ctx, s, origin)
		if err == nil {
			_, err = fmt.Fprintf(in.stdout, "\nLarder is running. Its data is in %s; Ctrl-C stops it.\n\n%s\n", in.DataDir, welcome)
		}
		if err != nil {
			return errors.Join(err, public.listener.Close())
		}
		public.routes.Handle("GET "+demo.PicturePath, demo.Pictures())
		public.routes.Handle("GET "+demo.StorefrontPath, demo.Storefront())
		public.routes.Handle("GET /{$}", demo.Storefront())
		return in.reside(ctx, s, public)
	})
}

// originOf returns an address that a browser on this machine can open.
func originOf(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return fmt.Sprint("http://localhost:", address.Port)
	}
	return "http://" + address.String()
}
