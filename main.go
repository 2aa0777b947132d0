// Larder is a GraphQL backend for a recipe community with a shop. Run `larder --help` for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/larder/larder/internal/app"
)

func main() {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background()) // With no cause, which would count as a failure.
	context.AfterFunc(signalled, func() {
		stop() // A second signal ends the process at once.
		cancel()
	})
	os.Exit(app.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
