package aggregate

import (
	"fmt"

	"github.com/orderlock/orderlock/internal/problem"
)

// limits collects the sizes that an edit has pushed past, or further past, a limit.
type limits []problem.Field

func (l *limits) check(path, unit string, now, was, limit int64) {
	if now > max(was, limit) {
		*l = append(*l, problem.Field{Path: path, Message: fmt.Sprintf("would pass the limit of %d %s", limit, unit)})
	}
}

func (l limits) err() error {
	if len(l) == 0 {
		return nil
	}
	return problem.Fields(l...)
}
