package spill

import (
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	maxCodes      = 8192
	maxCodedBytes = 64
	// maxCodebookBytes bounds the entries of all columns, which no reservation counts.
	maxCodebookBytes = 2 << 20
	codeEntryBytes   = 64
)

var codeType = vector.Int16Type

// Codebook lets text that arrives in small dictionaries be moved and stored as codes, and leave as a dictionary again.
// All rows are encoded before any is decoded. A column may be coded in some blocks and not in others.
type Codebook struct {
	mu    sync.Mutex
	bytes int
	// columns is nil where a column is never coded.
	columns []*codedColumn
}

type codedColumn struct {
	values *vector.Vector
	codes  map[string]int16
}

// NewCodebook codes the text among the columns at some positions.
func NewCodebook(types []*vector.Type, positions []int) *Codebook {
	b := &Codebook{columns: make([]*codedColumn, len(types))}
	for _, i := range positions {
		if types[i].Physical() == vector.PhysicalString {
			b.columns[i] = &codedColumn{values: vector.New(types[i], 0), codes: map[string]int16{}}
		}
	}
	return b
}

// Seal ends the encoding.
func (b *Codebook) Seal() {
	for _, column := range b.columns {
		if column != nil {
			column.values.Frozen = true
			column.codes = nil
		}
	}
}

// enter writes the code of each text, and reports whether all have one.
func (b *Codebook) enter(position int, texts []string, codes []int16) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	column := b.columns[position]
	for i, text := range texts {
		code, known := column.codes[text]
		if !known {
			if len(text) > maxCodedBytes || len(column.codes) == maxCodes || b.bytes >= maxCodebookBytes {
				return false
			}
			code = int16(len(column.codes))
			column.values.Resize(int(code) + 1)
			text = column.values.Keep(text)
			vector.Values[string](column.values)[code] = text
			column.codes[text] = code
			b.bytes += codeEntryBytes + len(text)
		}
		codes[i] = code
	}
	return true
}

// Encoder returns one worker's consumer. Each consumer that open returns gets rows of one layout.
func (b *Codebook) Encoder(open func() pipeline.Consumer) pipeline.Consumer {
	e := &coder{book: b, open: open, Consumer: open(), columns: make([]*translation, len(b.columns))}
	for i, column := range b.columns {
		if column != nil {
			e.columns[i] = &translation{}
		}
	}
	return e
}

type coder struct {
	pipeline.Consumer
	book *Codebook
	open func() pipeline.Consumer
	// columns is nil where this worker codes no more.
	columns []*translation
	view    vector.Batch
}

// translation has our codes for those of a frozen dictionary.
type translation struct {
	dictionary *vector.Vector
	codes      []int16
	coded      vector.Vector
}

func (e *coder) Push(batch *vector.Batch) error {
	e.view.Rows = batch.Rows
	e.view.Columns = append(e.view.Columns[:0], batch.Columns...)
	sameLayout := true
	for i, t := range e.columns {
		switch {
		case t == nil:
		case t.translate(e.book, i, batch.Columns[i]):
			e.view.Columns[i] = &t.coded
		default:
			e.columns[i] = nil
			sameLayout = false
		}
	}
	if !sameLayout {
		if err := e.Finish(); err != nil {
			return err
		}
		e.Consumer = e.open()
	}
	return e.Consumer.Push(&e.view)
}

func (t *translation) translate(book *Codebook, position int, column *vector.Vector) bool {
	if column.Form != vector.Dictionary || !column.Dict.Frozen || column.Dict.Len() > maxCodes {
		return false
	}
	if column.Dict != t.dictionary {
		t.dictionary = column.Dict
		t.codes = keys.Sized(t.codes, column.Dict.Len())
		if !book.enter(position, vector.Values[string](column.Dict), t.codes) {
			return false
		}
	}
	t.coded.Reset(codeType, column.Len())
	t.coded.Nulls = column.Nulls
	coded, codes := vector.Values[int16](&t.coded), t.codes
	for row, code := range column.Codes {
		coded[row] = codes[code]
	}
	return true
}

// decode returns a column as it was before encoding, for which it may use scratch.
func (b *Codebook) decode(position int, column, scratch *vector.Vector) *vector.Vector {
	if b.columns[position] == nil || column.Type != codeType {
		return column
	}
	codes := scratch.ResetDictionary(b.columns[position].values, column.Len())
	for row, code := range vector.Values[int16](column) {
		codes[row] = int32(code)
	}
	scratch.Nulls = column.Nulls
	return scratch
}

// Decoder returns one worker's function that decodes flat batches, which have the columns at some positions.
func (b *Codebook) Decoder(positions []int, emit pipeline.ConsumerFunc) pipeline.ConsumerFunc {
	view := vector.Batch{Columns: make([]*vector.Vector, len(positions))}
	scratch := make([]vector.Vector, len(positions))
	return func(batch *vector.Batch) error {
		view.Rows = batch.Rows
		for i, position := range positions {
			view.Columns[i] = b.decode(position, batch.Columns[i], &scratch[i])
		}
		return emit(&view)
	}
}
