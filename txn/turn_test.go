package txn

import (
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

func TestLockTimeoutEndsTheWaitForATurn(t *testing.T) {
	manager := NewManager(nil)
	table := objectstore.MemoryRoot().Join("t")
	release, err := manager.takeTurn(t.Context(), table, 0)
	if err != nil {
		t.Fatal(err)
	}
	waiting := manager.NewSession()
	waiting.statement.LockTimeout = time.Millisecond
	waiting.retry = &retry{}
	if err := waiting.awaitTurn(t.Context(), table); !sqlerr.Is(err, sqlerr.LockNotAvailable) {
		t.Errorf("the wait ended with %v", err)
	}
	release()
	if err := waiting.awaitTurn(t.Context(), table); err != nil {
		t.Error(err)
	}
}
