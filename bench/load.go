package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// client is one of the concurrent callers. It sends a request, waits for the
// answer, and sends the next.
type client struct {
	ctx       context.Context
	index, of int
	// answer holds the body of its last response.
	answer bytes.Buffer
}

// pick returns one of the first n records at random. No other client picks it.
func (c *client) pick(n int) int { return rand.IntN(n/c.of)*c.of + c.index }

type sample struct {
	rate     float64 // a second
	p50, p99 time.Duration
}

// measure repeats op on each client for a while. Any error ends the benchmark.
func measure(ctx context.Context, clients int, length time.Duration, op func(*client) error) (sample, error) {
	times := make([][]time.Duration, clients)
	began := time.Now()
	err := together(ctx, clients, func(c *client) error {
		for last := began; last.Sub(began) < length; {
			if err := op(c); err != nil {
				return err
			}
			now := time.Now()
			times[c.index], last = append(times[c.index], now.Sub(last)), now
		}
		return nil
	})
	if err != nil {
		return sample{}, err
	}
	elapsed, all := time.Since(began), slices.Concat(times...)
	slices.Sort(all)
	return sample{float64(len(all)) / elapsed.Seconds(), all[len(all)/2], all[len(all)*99/100]}, nil
}

func together(ctx context.Context, clients int, run func(*client) error) error {
	var group errgroup.Group
	for i := range clients {
		group.Go(func() error { return run(&client{ctx: ctx, index: i, of: clients}) })
	}
	return group.Wait()
}

// forEach visits the numbers below n, several at a time.
func forEach(ctx context.Context, n, clients int, visit func(c *client, i int) error) error {
	return together(ctx, clients, func(c *client) (err error) {
		for i := c.index; i < n && err == nil; i += c.of {
			err = visit(c, i)
		}
		return err
	})
}

// trial is one contender at one workload.
type trial struct {
	workload, contender string
	clients             int
	op                  func(*client) error
	// weight is how many orders one request stands for, if more than one.
	weight int
	// around, if set, runs before each round and returns what runs after it.
	around func() (func(), error)

	samples []sample
}

// alternate runs the wanted trials in turn, round after round, so that a slow
// minute of the machine falls on all alike. A first, short round warms them up.
func (l *lab) alternate(trials []*trial) ([]*trial, error) {
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return !l.wants(t.workload, t.contender) })
	for round := range *rounds + 1 {
		for _, t := range trials {
			length := *duration
			if round == 0 {
				length /= 3
			}
			s, err := t.run(l.ctx, length)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", t.workload, t.contender, err)
			}
			if round > 0 {
				t.samples = append(t.samples, s)
			}
		}
	}
	return trials, nil
}

func (t *trial) run(ctx context.Context, length time.Duration) (sample, error) {
	if t.around != nil {
		after, err := t.around()
		if err != nil {
			return sample{}, err
		}
		defer after()
	}
	s, err := measure(ctx, t.clients, length, t.op)
	s.rate *= float64(max(t.weight, 1))
	return s, err
}

// median returns the median of each figure.
func (t *trial) median() sample {
	return sample{
		rate: middle(t.samples, func(s sample) float64 { return s.rate }),
		p50:  middle(t.samples, func(s sample) time.Duration { return s.p50 }),
		p99:  middle(t.samples, func(s sample) time.Duration { return s.p99 }),
	}
}

func middle[V cmp.Ordered](samples []sample, figure func(sample) V) V {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(figure(a), figure(b)) })
	return figure(sorted[len(sorted)/2])
}
