package expr

import "github.com/deltasql/deltasql/internal/vector"

// Expansion runs set-returning calls side by side, for one worker. An input row
// gives as many rows as its longest set has, and NULLs pad the others.
type Expansion struct {
	program program
	sets    []*expandedSet
	outer   bool

	// first is where in the batch the piece starts that is being expanded.
	first  int
	counts []int64 // of the longest set, by row of the piece
	row    int
	done   int64 // of that row's results

	// sharing says that every set is a list.
	sharing bool
	// sized says that some results hold text or lists.
	sized   bool
	out     *vector.Batch
	parents []int32
	// skipped counts the results of the first parent that came before out.
	skipped int64
	// ordinals are those of out, or none until they are asked for.
	ordinals []int64
}

type expandedSet struct {
	source   RowSource
	operands []*slot
	args     []*vector.Vector
	counts   []int64
	shared   sharedList
}

// NewExpansion compiles the calls. If outer is set, an input row without results gives one row of NULLs.
func NewExpansion(env *Env, layout []ColumnID, calls []*Call, outer bool) (*Expansion, error) {
	c := newCompiler(env, layout)
	x := &Expansion{program: program{compiler: c}, outer: outer, sharing: true}
	types := make([]*vector.Type, len(calls))
	for i, call := range calls {
		call = &Call{call.Func, Children(MapChildren(call, c.bindParams)), call.Typ}
		source, err := call.Func.Rows(c.env, call)
		if err != nil {
			return nil, err
		}
		types[i] = call.Typ
		lists, isList := source.(ListSource)
		x.sharing = x.sharing && isList
		x.sized = x.sized || !isFixedWidth(call.Typ)
		x.sets = append(x.sets, &expandedSet{source: source, operands: x.program.addAll(call.Args), shared: sharedList{source: lists}})
	}
	x.out = vector.NewBatch(types)
	return x, c.err
}

// Expand takes a batch a piece at a time. For each it calls drain, which takes the results from Next.
func (x *Expansion) Expand(batch *vector.Batch, drain func() error) error {
	start := func(from, to int) error {
		x.first = from
		return x.start(x.program.piece(input{batch: batch}, from, to))
	}
	return x.program.inPieces(batch.Rows, start, func(int, int) error { return drain() })
}

func (x *Expansion) start(in input) error {
	rows := in.rows()
	x.counts = withLength(x.counts, rows)
	x.row = 0
	x.done = 0
	if err := x.program.run(in); err != nil {
		return err
	}
	clear(x.counts)
	for _, set := range x.sets {
		set.args = set.args[:0]
		set.counts = withLength(set.counts, rows)
		for _, operand := range set.operands {
			set.args = append(set.args, operand.flat(rows))
		}
		clear(set.counts)
		if err := set.source.Start(set.args, set.counts); err != nil {
			return err
		}
		for row, count := range set.counts {
			x.counts[row] = max(x.counts[row], count)
		}
	}
	if x.sharing {
		for _, set := range x.sets {
			set.shared.start(set.counts, x.counts, x.outer)
		}
	}
	return nil
}

// Next returns up to limit rows, with a column for each call, and none at the end.
// For each it also gives the input row.
func (x *Expansion) Next(limit int) (rows *vector.Batch, parents []int32) {
	x.skipped = x.done
	x.ordinals = x.ordinals[:0]
	if x.sharing {
		x.nextShared(limit)
	} else {
		x.nextCopied(limit)
	}
	return x.out, x.parents
}

// Ordinals numbers each row that Next gave from 1 among its input row's, or 0 if it only stands for one without results.
func (x *Expansion) Ordinals() []int64 {
	if len(x.ordinals) == len(x.parents) {
		return x.ordinals
	}
	ordinals := withLength(x.ordinals, len(x.parents))
	counts := x.counts
	ordinal := x.skipped
	previous := x.parents[0]
	for i, parent := range x.parents {
		ordinal = ordinal*int64(oneIf(parent == previous)) + 1
		ordinals[i] = min(ordinal, counts[int(parent)-x.first])
		previous = parent
	}
	x.ordinals = ordinals
	return ordinals
}

func (x *Expansion) nextCopied(limit int) {
	x.out.Clear()
	x.parents = x.parents[:0]
	for x.row < len(x.counts) && x.out.Rows < limit && (!x.sized || x.out.Filled() < vector.BatchBytes) {
		total := max(x.counts[x.row], int64(oneIf(x.outer)))
		n := min(total-x.done, int64(limit-x.out.Rows))
		for i, set := range x.sets {
			own := min(max(set.counts[x.row]-x.done, 0), n)
			if own > 0 {
				set.source.Append(x.out.Columns[i], x.row, x.done, int(own))
			}
			if own < n {
				x.out.Columns[i].AppendNulls(int(n - own))
			}
		}
		for range n {
			x.parents = append(x.parents, int32(x.first+x.row))
		}
		x.done += n
		x.out.Rows += int(n)
		if x.done == total {
			x.row, x.done = x.row+1, 0
		}
	}
}
