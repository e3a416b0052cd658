package s3store

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

const (
	// busyAttempts gives a service that asks for patience about half a minute.
	busyAttempts = 14
	// briefAttempts is for other failures, so that a wrong address is soon reported.
	briefAttempts = 4
	// longestPause is in units of the first.
	longestPause = 50
)

// Timing says how long a store waits.
type Timing struct {
	// FirstPause follows a request's first failure, and doubles with each further one.
	FirstPause time.Duration
	// Idle is how long a request may go without a byte sent or received.
	Idle time.Duration
}

var defaultTiming = Timing{FirstPause: 100 * time.Millisecond, Idle: 15 * time.Second}

// retryPolicy is the one rule for the SDK's retries and for our own.
type retryPolicy struct {
	firstPause time.Duration
	// chosenAttempts is AWS_MAX_ATTEMPTS or the profile's max_attempts, or 0.
	chosenAttempts int
}

func (p retryPolicy) attempts(busy bool) int {
	switch {
	case p.chosenAttempts > 0:
		return p.chosenAttempts
	case busy:
		return busyAttempts
	}
	return briefAttempts
}

// BackoffDelay returns the failure itself when it has had all its attempts.
func (p retryPolicy) BackoffDelay(attempt int, failure error) (time.Duration, error) {
	status := statusOf(failure)
	busy := status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusConflict
	if attempt >= p.attempts(busy) {
		return 0, failure
	}
	pause := min(p.firstPause<<min(attempt-1, 16), p.firstPause*longestPause)
	return pause/2 + rand.N(pause/2+1), nil
}

// wait pauses after a failed attempt, and reports whether another is due.
func (p retryPolicy) wait(ctx context.Context, attempt int, failure error) bool {
	pause, err := p.BackoffDelay(attempt, failure)
	if err != nil {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

func (p retryPolicy) retryer(mode aws.RetryMode) aws.Retryer {
	standard := func(o *retry.StandardOptions) {
		o.MaxAttempts = p.attempts(true)
		o.Backoff = p
		o.RateLimiter = ratelimit.None
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(isAlsoTransient))
	}
	if mode == aws.RetryModeAdaptive {
		return retry.NewAdaptiveMode(func(o *retry.AdaptiveModeOptions) { o.StandardOptions = append(o.StandardOptions, standard) })
	}
	return retry.NewStandard(standard)
}

// isAlsoTransient adds to the SDK's list. A 409 proves no winner, so the same object is tried again.
func isAlsoTransient(err error) aws.Ternary {
	status := statusOf(err)
	if status == http.StatusConflict || status == http.StatusTooManyRequests || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errStalled) {
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}
