package coalesce_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orderlock/orderlock/internal/coalesce"
)

func TestCallsThatArriveMeanwhileShareTheNextBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batches := make(chan []int)
		g := coalesce.Group[int]{Workers: 1, MaxBatch: 3, Timeout: time.Second, Run: func(_ context.Context, items []int) error {
			batches <- items
			return nil
		}}
		for i := range 6 {
			go func() { _ = g.Do(i) }()
			synctest.Wait()
		}
		for _, want := range [][]int{{0}, {1, 2, 3}, {4, 5}} {
			if got := <-batches; !slices.Equal(got, want) {
				t.Errorf("got the batch %v, want %v", got, want)
			}
		}
	})
}

func TestAFailedBatchDoesNotStopTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := coalesce.Group[string]{Workers: 1, MaxBatch: 1, Timeout: time.Second, Run: func(ctx context.Context, items []string) error {
			switch items[0] {
			case "panic":
				panic("broken")
			case "hang":
				<-ctx.Done()
			}
			return ctx.Err()
		}}
		if err := g.Do("panic"); err == nil || !strings.Contains(err.Error(), "broken") {
			t.Errorf("a panic gave %v", err)
		}
		if err := g.Do("hang"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a hang gave %v", err)
		}
		if err := g.Do("work"); err != nil {
			t.Error(err)
		}
	})
}
