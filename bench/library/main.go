// Command library compares package cache with other cache-aside layers, on a Redis that it starts.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// plan is how much to measure.
type plan struct {
	rounds int
	length time.Duration // of one round
	trials int           // of each kind of stale read, for each writer
}

func main() {
	var p plan
	flag.IntVar(&p.rounds, "rounds", 3, "how many rounds to take the median of")
	flag.DurationVar(&p.length, "length", 700*time.Millisecond, "the length of a round")
	flag.IntVar(&p.trials, "trials", 500, "how often each of 64 writers tries for each kind of stale read")
	smoke := flag.Bool("smoke", false, "a run of a few seconds, whose speeds mean nothing")
	flag.Parse()
	if *smoke {
		p = plan{rounds: 1, length: 20 * time.Millisecond, trials: 10}
	}
	if p.rounds < 1 || p.length <= 0 || p.trials < 1 {
		log.Fatal("--rounds, --length and --trials must be positive")
	}
	if err := run(p); err != nil {
		log.Fatal(err)
	}
}

func run(p plan) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server, err := startRedis(ctx)
	if err != nil {
		return err
	}
	defer server.stop()

	results := make([]result, len(contenders))
	for i, c := range contenders {
		results[i] = result{name: c.name, rates: map[scenario][]float64{}}
		if results[i].afterWrite, err = countStale(ctx, server, c, p.trials, readAfterWrite); err != nil {
			return fmt.Errorf("%s, reading after a write: %w", c.name, err)
		}
		if results[i].afterSlowLoad, err = countStale(ctx, server, c, p.trials, readAfterSlowLoad); err != nil {
			return fmt.Errorf("%s, racing a slow load: %w", c.name, err)
		}
	}
	for round := range p.rounds { // Interleaved, so that a slow spell of the machine falls on everyone.
		log.Printf("round %d of %d", round+1, p.rounds)
		for _, s := range scenarios() {
			for i, c := range contenders {
				rate, err := measure(ctx, server, c, s, p.length)
				if err != nil {
					return fmt.Errorf("%s, %s: %w", c.name, s.workload.name, err)
				}
				results[i].rates[s] = append(results[i].rates[s], rate)
			}
		}
	}

	larder, peers := results[0], results[1:]
	if err := report(os.Stdout, larder, peers, p.trials*writers); err != nil {
		return err
	}
	if !larder.fresh() {
		return errors.New("package cache served a stale value")
	}
	return nil
}
