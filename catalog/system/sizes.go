package system

import (
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

func (c *Catalog) bytes(r *relation) int64 {
	if snapshot := c.definition(r).snapshot; snapshot != nil {
		return snapshot.Files.Bytes()
	}
	return 0
}

func sizeFunctions() []*expr.Function {
	const doc = "The bytes in a table's current data files."
	size := ofRelation(func(c *Catalog, r *relation, _ []vector.Value) vector.Value { return number(c.bytes(r)) })
	return slices.Concat(
		define("pg_table_size(regclass) int8", doc, size),
		define("pg_relation_size(regclass | regclass text) int8", doc, size),
		define("pg_total_relation_size(regclass) int8", doc, size),
		define("pg_indexes_size(regclass) int8", "0, since an index takes no space.", constant(number(0))),
		define("pg_database_size(name | oid) int8", "The bytes in the current data files of all readable tables.", databaseSize),
		define("pg_size_pretty(int8) text", "A number of bytes with its unit.", func(_ *Catalog, args []vector.Value) (vector.Value, error) {
			return text(prettySize(args[0].Int)), nil
		}),
	)
}

func databaseSize(c *Catalog, _ []vector.Value) (vector.Value, error) {
	relations, err := c.relations()
	if err == nil {
		err = c.open(relations)
	}
	var total int64
	for i := 0; err == nil && i < len(relations); i++ {
		total += c.bytes(relations[i])
	}
	return number(total), err
}

// prettySize moves to a larger unit at 10,240 of the smaller, and rounds halves away from zero.
func prettySize(bytes int64) string {
	const limit = 10 << 10
	if bytes > -limit && bytes < limit {
		return fmt.Sprintf("%d bytes", bytes)
	}
	units := []string{"kB", "MB", "GB", "TB", "PB"}
	halves := bytes / 512
	for len(units) > 1 && max(halves, -halves) >= 2*limit-1 {
		units, halves = units[1:], halves/1024
	}
	return fmt.Sprintf("%d %s", (halves+choose[int64](halves < 0, -1, 1))/2, units[0])
}
