package parquet

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	// mergeGap is about what a store sends in the time that a request costs.
	mergeGap = 64 << 10
	// requestSize splits long ranges, since one connection does not fill the network.
	requestSize        = 4 << 20
	concurrentRequests = 16
)

// segment is a range of the file that is in memory.
type segment struct {
	offset int64
	data   []byte
}

// segments are sorted and do not overlap.
type segments []segment

// from returns the bytes that are in memory from an offset on.
func (s segments) from(offset int64) []byte {
	i := sort.Search(len(s), func(i int) bool { return s[i].offset > offset }) - 1
	if i < 0 || offset-s[i].offset >= int64(len(s[i].data)) {
		return nil
	}
	return s[i].data[offset-s[i].offset:]
}

// of returns a span that was fetched.
func (s segments) of(wanted span) []byte { return s.from(wanted.offset)[:wanted.length] }

func mergeSpans(spans []span) []span {
	spans = slices.DeleteFunc(spans, func(s span) bool { return s.length == 0 })
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.offset <= merged[last].end()+mergeGap {
			merged[last].length = max(merged[last].length, s.end()-merged[last].offset)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// fetch reads spans in as few requests as pays, all at once.
func (o Object) fetch(ctx context.Context, spans []span) (segments, error) {
	var fetched segments
	for _, s := range mergeSpans(spans) {
		fetched = append(fetched, segment{s.offset, make([]byte, s.length)})
	}
	if len(fetched) == 0 {
		return nil, nil
	}
	if len(fetched) == 1 && len(fetched[0].data) <= requestSize {
		return fetched, o.readAt(ctx, fetched[0].data, fetched[0].offset)
	}
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(concurrentRequests)
	for _, s := range fetched {
		for at := 0; at < len(s.data); at += requestSize {
			requests.Go(func() (err error) {
				defer sqlerr.Recover(&err)
				return o.readAt(ctx, s.data[at:min(at+requestSize, len(s.data))], s.offset+int64(at))
			})
		}
	}
	return fetched, requests.Wait()
}
