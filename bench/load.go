package main

import (
	"bytes"
	"context"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"
)

// client is one of the concurrent callers. It sends a request, waits for the
// answer, and sends the next.
type client struct {
	ctx       context.Context
	index, of int
	httpStyle
	direct direct
	// answer holds the body of its last response.
	answer bytes.Buffer
}

// httpStyle is how a client sends HTTP requests. The zero value is net/http's transport, with whole answers.
type httpStyle struct {
	// light uses a connection of the client's own.
	light bool
	// minimal sends "Prefer: return=minimal".
	minimal bool
}

var (
	light        = httpStyle{light: true}
	lightMinimal = httpStyle{light: true, minimal: true}
)

// pick returns one of the first n records at random. No other client picks it.
func (c *client) pick(n int) int { return rand.IntN(n/c.of)*c.of + c.index }

// pickMany returns size different records among the first n. No other client picks them.
func (c *client) pickMany(n, size int) []int {
	first, own, picked := c.pick(n)/c.of, n/c.of, make([]int, size)
	for i := range picked {
		// The stride spreads them over the table, as separate picks would be.
		picked[i] = (first+i*(own/size))%own*c.of + c.index
	}
	return picked
}

func together(ctx context.Context, clients int, run func(*client) error) error {
	var group errgroup.Group
	for i := range clients {
		group.Go(func() error {
			c := &client{ctx: ctx, index: i, of: clients}
			defer c.direct.close()
			return run(c)
		})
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
