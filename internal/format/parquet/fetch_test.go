package parquet

import (
	"context"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

func TestAPanicWhileFetchingIsAnError(t *testing.T) {
	object := Object{read: func(context.Context, []byte, int64) error { panic("a bug in the store") }}
	apart := []span{{offset: 0, length: 1}, {offset: 2 * mergeGap, length: 1}}
	if _, err := object.fetch(t.Context(), apart); !sqlerr.Is(err, sqlerr.InternalError) {
		t.Errorf("got %v, want an internal error", err)
	}
}
