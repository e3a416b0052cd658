package cte

import (
	"cmp"
	"context"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	maxBuckets = 4096
	// shareByBucket leaves a bucket's part of each table large enough to be a block.
	shareByBucket = 256 << 10
	maxBlockBytes = 256 << 10
)

// archive is distinct rows on disk, in buckets by their hashes.
type archive struct {
	*Recursion
	store   *spill.Store
	memory  *memory.Reservation
	buckets [][]spill.Block
	filter  bloom
}

func (r *Recursion) newArchive() *archive {
	buckets := min(max(r.Query.Memory.Share()/shareByBucket, 4), maxBuckets)
	return &archive{
		Recursion: r, store: spill.NewStore(r.Query, r.Profile), memory: r.Query.Memory.Reserve("a recursive UNION"), buckets: make([][]spill.Block, buckets),
	}
}

func (a *archive) allocate(ctx context.Context) error {
	words := a.Query.Memory.Share()/64 + 1
	if err := a.memory.Grow(ctx, 8*words); err != nil {
		return err
	}
	a.filter = make(bloom, words)
	return nil
}

func (a *archive) close() {
	a.store.Close()
	a.memory.Release()
}

func (a *archive) mayHave(hash uint64) bool { return a.filter.mayHave(hash) }

// eachBucket passes on some numbers of a table, by the buckets that have any.
func (a *archive) eachBucket(ctx context.Context, table *keys.Table, numbers []int32, take func(bucket int, numbers []int32) error) error {
	labels := make([]int32, len(numbers))
	for i, number := range numbers {
		labels[i] = int32(table.Hashes[number] >> 18 & (1<<14 - 1) * uint64(len(a.buckets)) >> 14)
	}
	var clusters keys.Clusters
	clusters.Build(labels, len(a.buckets))
	for bucket := range a.buckets {
		if members := clusters.Rows(bucket); len(members) > 0 {
			if err := cmp.Or(take(bucket, keys.Pick(members, numbers, members)), pipeline.Cancelled(ctx)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *archive) add(ctx context.Context, table *keys.Table, numbers []int32) error {
	var rows vector.Batch
	return a.eachBucket(ctx, table, numbers, func(bucket int, numbers []int32) error {
		for _, number := range numbers {
			a.filter.add(table.Hashes[number])
		}
		rows.Gather(table.Keys, numbers)
		return spill.Cut(&rows, maxBlockBytes, func(piece *vector.Batch) error {
			block, err := a.store.Append(piece)
			a.buckets[bucket] = append(a.buckets[bucket], block)
			return err
		})
	})
}

// sift divides some numbers of a table by whether the archive has their rows.
func (a *archive) sift(ctx context.Context, table *keys.Table, suspects []int32) (lacking, found []int32, err error) {
	var buffer spill.Buffer
	var hasher keys.Hasher
	var rows vector.Batch
	var similar, numbers []int32
	err = a.eachBucket(ctx, table, suspects, func(bucket int, suspects []int32) error {
		sought, filter := keys.NewTable(a.Types), make(bloom, len(suspects))
		for _, number := range suspects {
			filter.add(table.Hashes[number])
		}
		for _, block := range a.buckets[bucket] {
			stored, err := a.store.Read(block, &buffer)
			if err := cmp.Or(err, pipeline.Cancelled(ctx)); err != nil {
				return err
			}
			_, hashes := hasher.Hash(stored.Columns, stored.Rows)
			similar = similar[:0]
			for row, hash := range hashes {
				if filter.mayHave(hash) {
					similar = append(similar, int32(row))
				}
			}
			rows.Gather(stored, similar)
			numbers = keys.Sized(numbers, rows.Rows)
			sought.Insert(rows.Columns, numbers)
		}
		stored := sought.Len()
		rows.Gather(table.Keys, suspects)
		numbers = keys.Sized(numbers, rows.Rows)
		sought.Insert(rows.Columns, numbers)
		for i, number := range numbers {
			if int(number) < stored {
				found = append(found, suspects[i])
			} else {
				lacking = append(lacking, suspects[i])
			}
		}
		return nil
	})
	return lacking, found, err
}

// bloom is a Bloom filter. A hash's upper half picks a word, and its lowest 18 bits three bits of that.
type bloom []uint64

func (b bloom) locate(hash uint64) (word *uint64, bits uint64) {
	return &b[hash>>32*uint64(len(b))>>32], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

func (b bloom) add(hash uint64) {
	word, bits := b.locate(hash)
	*word |= bits
}

func (b bloom) mayHave(hash uint64) bool {
	word, bits := b.locate(hash)
	return *word&bits == bits
}
