// Package ordered runs tasks side by side and finishes them in order.
// It is not a supported API.
package ordered

import (
	"sync"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Task is work that may run beside others. It returns the step that must
// happen in order.
type Task func() (then func() error, err error)

// Sequence runs tasks side by side, and their last steps in the order that they
// were started, on the goroutine that calls Wait.
type Sequence struct{ running []*runningTask }

type runningTask struct {
	done sync.WaitGroup
	then func() error
	err  error
}

// Start runs a task on a goroutine of its own.
func (s *Sequence) Start(work Task) {
	t := &runningTask{}
	t.done.Go(func() {
		defer sqlerr.Recover(&t.err)
		t.then, t.err = work()
	})
	s.running = append(s.running, t)
}

// Wait finishes the oldest tasks until so many are left. After an error it
// waits for them all, and returns the earliest.
func (s *Sequence) Wait(left int) (err error) {
	for ; len(s.running) > left || err != nil && len(s.running) > 0; s.running = s.running[1:] {
		oldest := s.running[0]
		oldest.done.Wait()
		if err == nil {
			err = oldest.err
			if err == nil {
				err = oldest.then()
			}
		}
	}
	return err
}
