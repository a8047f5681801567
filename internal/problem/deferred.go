package problem

import (
	"cmp"
	"context"
	"errors"
)

// deferred is a refusal whose details take queries to find.
type deferred struct {
	*Problem
	fill func(context.Context) error
}

func (d *deferred) Unwrap() error { return d.Problem }

// WithLaterDetails returns p as an error whose details fill adds later. That
// happens once the refusal is final and every lock has been released.
func WithLaterDetails(p *Problem, fill func(context.Context) error) error { return &deferred{p, fill} }

// Complete fills in the details that err still lacks, if any.
func Complete(ctx context.Context, err error) error {
	if d, ok := errors.AsType[*deferred](err); ok {
		return cmp.Or(d.fill(ctx), error(d.Problem))
	}
	return err
}
