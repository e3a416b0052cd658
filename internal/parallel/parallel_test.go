package parallel

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

func TestAPanicIsAnErrorAndCancelsTheOthers(t *testing.T) {
	for _, n := range []int{1, 2, 100} {
		var calls atomic.Int32
		err := Each(t.Context(), n, 2, func(ctx context.Context, i int) error {
			calls.Add(1)
			if i == 0 {
				panic("a bug")
			}
			<-ctx.Done()
			return nil
		})
		if !sqlerr.Is(err, sqlerr.InternalError) || calls.Load() > 3 {
			t.Errorf("of %d calls, %d were made and gave %v", n, calls.Load(), err)
		}
	}
}

func TestCallsThatAreLeftOutAreNoSuccess(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var calls atomic.Int32
	err := Each(ctx, 10, 3, func(context.Context, int) error {
		calls.Add(1)
		return nil
	})
	if !errors.Is(err, context.Canceled) || calls.Load() != 3 {
		t.Errorf("%d calls gave %v", calls.Load(), err)
	}
}
