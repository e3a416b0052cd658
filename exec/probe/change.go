package probe

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// Differ finds, for one goroutine, the keys that a change of rows brings or takes.
type Differ struct {
	own, other *Extractor

	// paired and partners are the keys of rows that have one on both sides.
	paired, partners []int32
	differs          []bool
	same             []bool
	changed          []int32
	gathered         vector.Batch
}

// NewDiffer returns a Differ of the key.
func (k *Key) NewDiffer(env *expr.Env) (*Differ, error) {
	own, err := k.NewExtractor(env)
	if err != nil {
		return nil, err
	}
	other, err := k.NewExtractor(env)
	return &Differ{own: own, other: other}, err
}

// Only returns the keys of rows, less those that the same row of others has too. Others may be nil.
// So Only(after, before) is what a change brings, and Only(before, after) what it takes.
func (d *Differ) Only(rows, others *vector.Batch) (*vector.Batch, error) {
	own, ownRows, err := d.own.Keys(rows)
	if err != nil || others == nil {
		return own, err
	}
	other, otherRows, err := d.other.Keys(others)
	if err != nil {
		return nil, err
	}
	d.pair(ownRows, otherRows)
	d.differs, _ = keys.Differ(d.differs, own.Columns, d.paired, other.Columns, d.partners)
	d.same = keys.Sized(d.same, own.Rows)
	clear(d.same)
	for i, key := range d.paired {
		d.same[key] = !d.differs[i]
	}
	d.changed = keys.SelectFlags(d.changed, d.same, false)
	d.gathered.Gather(own, d.changed)
	return &d.gathered, nil
}

func (d *Differ) pair(own, other []int32) {
	d.paired, d.partners = d.paired[:0], d.partners[:0]
	partner := 0
	for key, row := range own {
		for partner < len(other) && other[partner] < row {
			partner++
		}
		if partner < len(other) && other[partner] == row {
			d.paired = append(d.paired, int32(key))
			d.partners = append(d.partners, int32(partner))
		}
	}
}
