package txn

import (
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

func TestLockTimeoutEndsTheWaitForATurn(t *testing.T) {
	manager := NewManager(nil, nil, nil)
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

func TestABinderLeavesTheWaitForATurnToItsCaller(t *testing.T) {
	manager := NewManager(nil, nil, nil)
	table := objectstore.MemoryRoot().Join("t")
	release, err := manager.takeTurn(t.Context(), table, 0)
	if err != nil {
		t.Fatal(err)
	}
	waiting := manager.NewSession()
	waiting.retry = &retry{}
	var asked Binding
	binder := func() { err = waiting.awaitTurn(t.Context(), table) }
	waiting.Bind(&asked, binder)
	if err == nil || asked.Prerequisite == nil {
		t.Fatal("the binder went on")
	}
	release()
	if err := asked.Prerequisite(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := manager.takeTurn(t.Context(), table, 0); err != nil {
		t.Fatal(err)
	}
	waiting.Bind(&asked, binder)
	if err != nil || asked.Prerequisite != nil {
		t.Errorf("the statement is to wait a second time (%v)", err)
	}
}
