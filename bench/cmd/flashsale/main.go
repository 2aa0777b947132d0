// Command flashsale measures a crowd reserving one product: through Larder's
// HTTP API, and with one SQL transaction for each request on the same database.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"
)

const (
	maxHolds = 50 // Larder's limit for one account
	// A smaller pool queues in the process and not on the row's lock, which may serve plain SQL better.
	smallPool = 16
	// Plain SQL is slower, so its rounds have fewer requests.
	plainShare = 5
)

type options struct {
	binary, mysql, redis, profileDir   string
	connections, buyers, units, rounds int
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.binary, "larder", "", "the larder binary")
	flag.StringVar(&o.mysql, "mysql", os.Getenv("LARDER_TEST_MARIADB_DSN"), "DSN of a server, ending in /, on which to make and drop a database")
	flag.StringVar(&o.redis, "redis", os.Getenv("LARDER_TEST_REDIS_URL"), "Redis URL")
	flag.StringVar(&o.profileDir, "profile", "", "save CPU profiles of Larder to this `directory`, in an extra round")
	flag.IntVar(&o.connections, "connections", 256, "requests in flight")
	flag.IntVar(&o.buyers, "buyers", 10_000, "accounts")
	flag.IntVar(&o.units, "units", 50_000, "reservations in a round, and refusals after them")
	flag.IntVar(&o.rounds, "rounds", 3, "rounds to take the median of, after one to warm up")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		log.Fatal("FAILED: ", err)
	}
}

func run(ctx context.Context, o options) (err error) {
	switch {
	case o.binary == "" || o.mysql == "" || o.redis == "":
		return errors.New("give --larder, and either --mysql and --redis or run under `scripts/services run`")
	case min(o.connections, o.buyers, o.units/plainShare, o.rounds) < 1:
		return fmt.Errorf("--connections, --buyers and --rounds must be at least 1, and --units at least %d", plainShare)
	case (o.units+o.buyers-1)/o.buyers*(o.rounds+2) > maxHolds:
		return fmt.Errorf("that takes each buyer past %d holds: raise --buyers", maxHolds)
	}
	db, err := createDatabase(ctx, o.mysql)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.drop()) }()
	shop, err := startShop(ctx, o, db.dsn)
	if err != nil {
		return err
	}
	defer shop.stop()
	if err := errors.Join(shop.signIn(ctx), db.copyTables(ctx)); err != nil {
		return err
	}

	names := []string{"larder", "larder, sold out", fmt.Sprintf("sql, %d connections", o.connections), fmt.Sprintf("sql, %d connections", smallPool)}
	results := make([][]result, len(names))
	for round := range 1 + o.rounds {
		accepted, refused, err := shop.sell(ctx, "")
		if err != nil {
			return err
		}
		crowded, crowdedErr := db.sell(ctx, o, o.connections)
		pooled, pooledErr := db.sell(ctx, o, smallPool)
		if err := errors.Join(crowdedErr, pooledErr); err != nil {
			return err
		}
		for i, r := range []result{accepted, refused, crowded, pooled} {
			if log.Printf("round %d, %s: %.0f requests/s", round, names[i], r.rate); round > 0 {
				results[i] = append(results[i], r)
			}
		}
	}
	if o.profileDir != "" {
		if _, _, err := shop.sell(ctx, o.profileDir); err != nil {
			return err
		}
	}
	return report(names, results)
}

// report prints each row's median round.
func report(names []string, results [][]result) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "flash-sale\trequests/s\tspread\tp50\tp99\t×larder\tlarder×")
	var larder float64
	for i, rounds := range results {
		slices.SortFunc(rounds, func(a, b result) int { return int(a.rate - b.rate) })
		median, spread := rounds[len(rounds)/2], rounds[len(rounds)-1].rate-rounds[0].rate
		if i == 0 {
			larder = median.rate
		}
		fmt.Fprintf(table, "%s\t%.0f\t%.0f%%\t%s\t%s\t%.2f\t%.2f\n", names[i], median.rate, 100*spread/median.rate,
			median.p50.Round(10*time.Microsecond), median.p99.Round(10*time.Microsecond), median.rate/larder, larder/median.rate)
	}
	return table.Flush()
}
