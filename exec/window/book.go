package window

import (
	"context"
	"sort"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// chapterPages is how many pages make a morsel.
	chapterPages = 32
	cachedPages  = 8
	maxPageBytes = 1 << 20
)

// book is whole partitions, in order. A position counts its rows from 0.
type book struct {
	*Window
	partitionBy []int
	store       *spill.Store
	memory      *memory.Reservation
	// pages end with one that has no rows.
	pages []page
	// levels lists how many sort keys the runs have that calls ask about. Those of level 0 are the partitions.
	levels []int
	// widest is the weight of the largest value that a call which goes in steps takes.
	widest int
	// ledgers are by call.
	ledgers []ledger

	mu        sync.Mutex
	summaries map[summaryKey]*summary
}

// page is some rows of a book, with what the survey found.
type page struct {
	rows  spill.Block
	first int
	// breaks has, for each row, the lowest level at which it starts a run. It is left out if none does.
	breaks spill.Block
	// outlines are by level.
	outlines []outline
	// valuesBefore counts, for each call that ignores NULLs, the other values on earlier pages.
	valuesBefore []int
	// widest is the page's part in that of the book.
	widest int
}

func (w *Window) newBook(partitionBy []int) *book {
	return &book{Window: w, partitionBy: partitionBy, store: spill.NewStore(w.Query, w.Profile), memory: w.Query.Memory.Reserve("a window")}
}

// pageBytes keeps the pages that workers have in hand to a small part of the memory.
func (w *Window) pageBytes() int {
	if share := int(w.Query.Memory.Share()); share > 0 {
		return min(max(share/(16*cachedPages*w.Query.Workers), 1<<10), maxPageBytes)
	}
	return maxPageBytes
}

// open makes sorted blocks the book's pages.
func (b *book) open(ctx context.Context, blocks []spill.Block, workers int) error {
	b.pages = pagesOf(blocks)
	b.ledgers = make([]ledger, len(b.Calls))
	return b.survey(ctx, workers)
}

func pagesOf(blocks []spill.Block) []page {
	pages := make([]page, len(blocks)+1)
	for i, block := range blocks {
		pages[i].rows = block
		pages[i+1].first = pages[i].first + block.Rows
	}
	return pages
}

func (b *book) close() {
	b.store.Close()
	b.memory.Release()
}

func (b *book) pageCount() int { return len(b.pages) - 1 }
func (b *book) chapters() int  { return (b.pageCount() + chapterPages - 1) / chapterPages }

// chapter returns a morsel's first page and the one after its last.
func (b *book) chapter(number int) (from, to int) {
	return number * chapterPages, min((number+1)*chapterPages, b.pageCount())
}

// extent is the positions of a page's rows.
func (b *book) extent(page int) span { return span{b.pages[page].first, b.pages[page+1].first} }

// pageOf finds a position. That after the last row is on the empty page.
func (b *book) pageOf(position int) int {
	return sort.Search(b.pageCount(), func(page int) bool { return b.pages[page+1].first > position })
}

// pageCache is the pages that one worker has read lately. Their rows stay valid when they leave it.
type pageCache struct {
	*book
	numbers [cachedPages]int
	batches [cachedPages]*vector.Batch
}

func (c *pageCache) read(page int) (*vector.Batch, error) {
	at := 0
	for at < cachedPages-1 && c.numbers[at] != page {
		at++
	}
	rows := c.batches[at]
	if rows == nil || c.numbers[at] != page {
		var err error
		if rows, err = c.store.Read(c.pages[page].rows, &spill.Buffer{}); err != nil {
			return nil, err
		}
	}
	copy(c.numbers[1:], c.numbers[:at])
	copy(c.batches[1:], c.batches[:at])
	c.numbers[0] = page
	c.batches[0] = rows
	return rows, nil
}
