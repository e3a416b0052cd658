package spill

import (
	"context"
	"iter"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Source is rows that one plan leaves for later plans to scan, any number of times.
type Source struct {
	fields []vector.Field
	file   *File
	memory *memory.Reservation

	mu     sync.Mutex
	blocks []Block
}

// NewSource returns no rows, which must be closed.
func NewSource(fields []vector.Field, pool *memory.Pool, tempDir string) *Source {
	return &Source{fields: fields, file: NewFile(tempDir), memory: pool.NewAccount().Reserve("intermediate rows")}
}

// Add keeps a copy of a batch. Workers may call it at the same time.
func (s *Source) Add(batch *vector.Batch) (err error) {
	if batch.Rows == 0 {
		return nil
	}
	block := InMemory(batch.Clone())
	if !s.memory.TryGrow(int64(block.Bytes)) {
		if block, err = s.file.Append(batch); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blocks = append(s.blocks, block)
	return nil
}

// Close frees the rows.
func (s *Source) Close() {
	s.file.Close()
	s.memory.Release()
}

// Fields describes the batches.
func (s *Source) Fields() []vector.Field { return s.fields }

// EstimatedRows is exact.
func (s *Source) EstimatedRows() int64 { return int64(Rows(s.blocks)) }

// Splits yields the batches in the order in which they were added.
func (s *Source) Splits(_ context.Context, request plan.ScanRequest) iter.Seq2[plan.Split, error] {
	splits := make([]plan.Split, len(s.blocks))
	for i, block := range s.blocks {
		splits[i] = func(_ context.Context, emit func(*vector.Batch) error) error { return s.read(block, request, emit) }
	}
	return plan.SplitsOf(splits...)
}

func (s *Source) read(block Block, request plan.ScanRequest, emit func(*vector.Batch) error) error {
	batch, err := s.file.Read(block, &Buffer{})
	if err != nil {
		return err
	}
	wanted := &vector.Batch{Rows: batch.Rows}
	for _, field := range request.Fields {
		wanted.Columns = append(wanted.Columns, batch.Columns[field])
	}
	var part vector.Batch
	for from := 0; from < batch.Rows && err == nil; from += request.BatchRows {
		part.Slice(wanted, from, min(from+request.BatchRows, batch.Rows))
		err = emit(&part)
	}
	return err
}
