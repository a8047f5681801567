package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// trial is one contender at one workload.
type trial struct {
	workload, contender string
	clients             int
	style               httpStyle
	op                  func(*client) error
	// weight is how many operations one request stands for, if more than one.
	weight int
	// server is the process whose CPU time is reported.
	server int
	// yardstick is the trial that this one is compared with, and floor the least ratio that is good enough.
	yardstick *trial
	floor     float64
	// around, if set, runs before each round and returns what runs after it.
	around func() (func(), error)
	// audit, if set, checks after the last round that no update was lost.
	audit func() error

	samples []sample
}

type sample struct {
	operations int
	rate       float64 // a second
	p50, p99   time.Duration
	cpu        cpuTime
}

// errExhausted ends a client's round early, when it has nothing left to work on.
var errExhausted = errors.New("the client has used up its records")

// against gives the trials a yardstick and a floor, which may be 0.
func against(yardstick *trial, floor float64, trials ...*trial) []*trial {
	for _, t := range trials {
		t.yardstick, t.floor = yardstick, floor
	}
	return trials
}

func (t *trial) withClients(clients int) *trial {
	t.clients = clients
	return t
}

// choose returns the trials that -only selects, with their yardsticks.
func (l *lab) choose(trials []*trial) []*trial {
	chosen := map[*trial]bool{}
	for _, t := range trials {
		if l.wants(t.workload, t.contender) {
			chosen[t], chosen[t.yardstick] = true, true
		}
	}
	return slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !chosen[t] })
}

// alternate runs the chosen trials in turn, round after round, so that a slow
// minute of the machine falls on all alike. A first, short round warms them up.
func (l *lab) alternate(trials []*trial) ([]*trial, error) {
	trials = l.choose(trials)
	for round := range *rounds + 1 {
		for _, t := range trials {
			length := *duration
			if round == 0 {
				length /= 3
			}
			s, err := l.measure(t, length)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", t.workload, t.contender, err)
			}
			if round > 0 {
				t.samples = append(t.samples, s)
			}
		}
	}
	for _, t := range trials {
		if t.audit == nil {
			continue
		}
		if err := t.audit(); err != nil {
			return nil, fmt.Errorf("%s, %s: %w", t.workload, t.contender, err)
		}
	}
	return trials, nil
}

// measure repeats the trial's op on each client for a while. Any error ends the benchmark.
func (l *lab) measure(t *trial, length time.Duration) (sample, error) {
	if t.around != nil {
		after, err := t.around()
		if err != nil {
			return sample{}, err
		}
		defer after()
	}
	times := make([][]time.Duration, t.clients)
	before, began := readCPU(t.server, l.postmaster), time.Now()
	err := together(l.ctx, t.clients, func(c *client) error {
		c.httpStyle = t.style
		for last := time.Now(); len(times[c.index]) == 0 || last.Sub(began) < length; {
			if err := t.op(c); errors.Is(err, errExhausted) {
				break
			} else if err != nil {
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
	elapsed, used := time.Since(began), readCPU(t.server, l.postmaster).plus(-1, before)
	all := slices.Concat(times...)
	slices.Sort(all)
	operations := len(all) * max(t.weight, 1)
	return sample{operations, float64(operations) / elapsed.Seconds(), all[len(all)/2], all[len(all)*99/100], used}, nil
}

// summary returns the medians of the rate and the latencies, and the sums of the rest.
func (t *trial) summary() sample {
	whole := sample{
		rate: middle(t.samples, func(s sample) float64 { return s.rate }),
		p50:  middle(t.samples, func(s sample) time.Duration { return s.p50 }),
		p99:  middle(t.samples, func(s sample) time.Duration { return s.p99 }),
	}
	for _, s := range t.samples {
		whole.operations += s.operations
		whole.cpu = whole.cpu.plus(1, s.cpu)
	}
	return whole
}

func middle[V cmp.Ordered](samples []sample, figure func(sample) V) V {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(figure(a), figure(b)) })
	return figure(sorted[len(sorted)/2])
}
