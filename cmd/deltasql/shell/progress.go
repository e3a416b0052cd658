package shell

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	// progressDelay spares quick statements a flicker.
	progressDelay    = 700 * time.Millisecond
	progressInterval = 200 * time.Millisecond
	progressSteps    = 100
)

// progressBar shows how far a statement has got, until it is stopped.
type progressBar struct {
	// stop erases the bar. It may be called again.
	stop func()
}

func (s *shell) startProgress() progressBar {
	if !isTerminal(s.Err) {
		return progressBar{stop: func() {}}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { s.drawProgress(done) })
	return progressBar{stop: sync.OnceFunc(func() {
		close(done)
		drawing.Wait()
	})}
}

func (s *shell) drawProgress(done <-chan struct{}) {
	// A bar that cannot be drawn is no reason to lose the statement.
	defer sqlerr.Recover(new(error))
	select {
	case <-done:
		return
	case <-time.After(progressDelay):
	}
	bar := progressbar.NewOptions(progressSteps, progressbar.OptionSetWriter(s.Err), progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(true), progressbar.OptionSetRenderBlankState(true))
	defer func() { _ = bar.Clear() }()
	for {
		// All input may be read long before the statement ends.
		if bar.Set(min(int(s.progress()*progressSteps), progressSteps-1)) != nil {
			return
		}
		select {
		case <-done:
			return
		case <-time.After(progressInterval):
		}
	}
}

func (s *shell) progress() float64 {
	for _, activity := range s.engine.Activity() {
		if activity.PID == s.session.PID() {
			return max(activity.Progress, 0)
		}
	}
	return 0
}

// afterProgress takes the bar away before any output is written.
type afterProgress struct {
	io.Writer
	bar progressBar
}

func (w afterProgress) Write(p []byte) (int, error) {
	w.bar.stop()
	return w.Writer.Write(p)
}
