package parquet

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

type remoteName string

func (n remoteName) String() string     { return string(n) }
func (remoteName) CostlyRequests() bool { return true }

type guardedStore struct {
	content []byte
	reads   int
	refusal error
}

func (s *guardedStore) CacheKey(at remoteName) (string, error) { return string(at), s.refusal }

func (s *guardedStore) ReadAt(_ context.Context, _ remoteName, p []byte, offset int64) error {
	s.reads++
	copy(p, s.content[offset:])
	return nil
}

func TestRemoteFooterIsKeptForItsVersionAndItsReaders(t *testing.T) {
	columns, _ := single(vector.Of(vector.Int64Type, []int64{1}))
	var content bytes.Buffer
	w, err := NewWriter(&content, columns, WriterOptions{})
	check(t, err)
	_, err = w.Close()
	check(t, err)
	store := &guardedStore{content: content.Bytes()}
	object := NewObject(store, remoteName("a"), int64(content.Len()))
	object.Replaceable = true
	cache := NewCache(1 << 20)
	for i, step := range []struct {
		version string
		reads   int
	}{{"1", 1}, {"1", 1}, {"2", 2}, {"", 3}, {"", 4}} {
		if _, err := cache.Open(t.Context(), object, step.version); err != nil || store.reads != step.reads {
			t.Fatalf("step %d: %d reads, want %d; error %v", i, store.reads, step.reads, err)
		}
	}
	store.refusal = errors.New("no right")
	if _, err := cache.Open(t.Context(), object, "2"); !errors.Is(err, store.refusal) {
		t.Errorf("got %v, want the store's refusal", err)
	}
}
