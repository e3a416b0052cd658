package files

import (
	"sync"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// task is work that may run beside others. It returns the step that must
// happen in order.
type task func() (then func() error, err error)

// sequence runs tasks side by side, and their last steps in the order that they
// were started, on the goroutine that calls wait.
type sequence struct{ running []*runningTask }

type runningTask struct {
	done sync.WaitGroup
	then func() error
	err  error
}

func (s *sequence) start(work task) {
	t := &runningTask{}
	t.done.Go(func() {
		defer sqlerr.Recover(&t.err)
		t.then, t.err = work()
	})
	s.running = append(s.running, t)
}

// wait finishes the oldest tasks until so many are left. After an error it
// waits for them all, and returns the earliest.
func (s *sequence) wait(left int) (err error) {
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
