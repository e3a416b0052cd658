package vector

// BatchBytes is how much text and how many list elements a batch should hold at most.
// One row may be more than that, and is then a batch by itself.
const BatchBytes = 4 << 20

// Weight is the bytes of text and of list elements in a copy of the rows from (inclusive)
// to (exclusive). It counts a shared value for each row, and is 0 for a type of fixed width.
func (v *Vector) Weight(from, to int) (weight int) {
	switch p := v.Type.Physical(); {
	case from == to || p != PhysicalString && !v.Type.IsNested():
	case v.Form == Constant:
		weight = (to - from) * v.storedWeight(0, 1)
	case v.Form == Flat:
		weight = v.storedWeight(from, to)
	case p == PhysicalString:
		entries := Values[string](v.Dict)
		for _, code := range v.Codes[from:to] {
			weight += len(entries[code])
		}
	default:
		for _, code := range v.Codes[from:to] {
			weight += v.Dict.storedWeight(int(code), int(code)+1)
		}
	}
	return weight
}

func (v *Vector) storedWeight(from, to int) (weight int) {
	switch v.Type.Physical() {
	case PhysicalString:
		for _, s := range Values[string](v)[from:to] {
			weight += len(s)
		}
	case PhysicalSpan:
		weight = v.elementsWeight(from, to)
	default:
		for _, child := range v.Children {
			weight += child.Weight(from, to)
		}
	}
	return weight
}

// elementsWeight weighs each run of adjacent lists at once.
func (v *Vector) elementsWeight(from, to int) (weight int) {
	elements := v.Children[0]
	var count, start, end int
	for i, span := range Values[Span](v)[from:to] {
		if v.Nulls != nil && v.Nulls[from+i] || span.Length == 0 {
			continue
		}
		if int(span.Offset) != end {
			weight += elements.Weight(start, end)
			start = int(span.Offset)
		}
		end = int(span.Offset + span.Length)
		count += int(span.Length)
	}
	return weight + elements.Weight(start, end) + count*elements.Type.RowBytes()
}

// ListBytes is a quick lower bound of a flat vector's weight: what its lists take, without what their elements hold.
func (v *Vector) ListBytes() (size int) {
	if v.Type.Physical() != PhysicalSpan {
		for _, child := range v.Children {
			size += child.ListBytes()
		}
		return size
	}
	for row, span := range Values[Span](v) {
		if v.Nulls == nil || !v.Nulls[row] {
			size += int(span.Length)
		}
	}
	return size * v.Children[0].Type.RowBytes()
}

// Filled is the bytes of text and of list elements that v has stored since its Reset.
func (v *Vector) Filled() int {
	size := v.own.textSize
	for _, child := range v.own.children {
		size += child.Filled()
		if v.Type.Kind != Struct {
			size += child.rows * child.Type.RowBytes()
		}
	}
	return size
}

// RowBytes is what a flat vector takes for each row, without text and list elements.
func (t *Type) RowBytes() int {
	size := t.Physical().Width()
	if t.Kind == Struct {
		for _, field := range t.Fields {
			size += field.Type.RowBytes()
		}
	}
	return max(size, 1)
}

// Weight adds up that of the columns. A column may be nil.
func (b *Batch) Weight(from, to int) (weight int) {
	for _, column := range b.Columns {
		if column != nil {
			weight += column.Weight(from, to)
		}
	}
	return weight
}

// Filled adds up that of the columns.
func (b *Batch) Filled() (size int) {
	for _, column := range b.Columns {
		size += column.Filled()
	}
	return size
}

// Fit returns where a batch that starts at from must end, to weigh at most BatchBytes.
// That is after at least one row, and no later than to.
func (b *Batch) Fit(from, to int) int {
	end, room := from, BatchBytes
	for step := 1; end < to; {
		next := min(end+step, to)
		weight := b.Weight(end, next)
		switch {
		case weight <= room:
			room -= weight
			end = next
			step *= 16
		case step == 1:
			return max(end, from+1)
		default:
			step = 1
		}
	}
	return to
}
