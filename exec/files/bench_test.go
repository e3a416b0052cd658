package files

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/planner/plan"
)

// orderLines resembles TPC-H's lineitem.
func orderLines() string {
	random := rand.New(rand.NewPCG(1, 2))
	var content strings.Builder
	content.WriteString("order,part,line,price,discount,flag,shipped,received,mode,comment\n")
	for i := range 200_000 {
		fmt.Fprintf(&content, "%d,%d,%d,%d.%02d,0.%02d,%c,199%d-0%d-1%d,1998-12-2%d,%s,\"%s\"\n", i, random.IntN(200_000), i%7,
			random.IntN(100_000), random.IntN(100), random.IntN(10), "ANR"[random.IntN(3)], random.IntN(9), 1+random.IntN(9), random.IntN(9),
			random.IntN(9), "REG AIR"[:3+random.IntN(5)], "carefully final deposits, above the ideas"[:10+random.IntN(30)])
	}
	return content.String()
}

// store returns the arguments that read a file with the content.
func store(b *testing.B, content string) (Env, []vector.Value) {
	env := Env{Store: objectstore.NewMemory(), Workers: 1}
	at := objectstore.MemoryRoot().Join("lines")
	if err := objectstore.Put(b.Context(), env.Store, at, []byte(content)); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(content)))
	return env, []vector.Value{vector.StringValue(at.String())}
}

func BenchmarkRead(b *testing.B) {
	const (
		flat   = `{"order":1204,"price":24386.67,"flag":"N","shipped":"1996-03-13","mode":"TRUCK","comment":"regular courts above the"}`
		nested = `{"id": 1204, "at": "2024-03-13T10:20:30Z", "user": {"name": "\u00c7a\u011fla", "score": 0.75}, "tags": ["new", "paid"]}`
		rows   = 100_000
	)
	for _, file := range []struct{ name, function, content string }{
		{"CSV", "read_csv", orderLines()},
		{"JSON lines", "read_json", strings.Repeat(flat+"\n", rows)},
		{"JSON array", "read_json", "[" + strings.Repeat(flat+",", rows) + flat + "]"},
		{"JSON nested", "read_json", strings.Repeat(nested+"\n", rows)},
	} {
		b.Run(file.name+"/infer", func(b *testing.B) { benchmarkInfer(b, file.function, file.content) })
		b.Run(file.name+"/parse", func(b *testing.B) { benchmarkParse(b, file.function, file.content) })
	}
}

func benchmarkInfer(b *testing.B, function, content string) {
	env, args := store(b, content)
	for b.Loop() {
		if _, err := Bind(b.Context(), env, function, args, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func benchmarkParse(b *testing.B, function, content string) {
	env, args := store(b, content)
	source, err := Bind(b.Context(), env, function, args, nil)
	if err != nil {
		b.Fatal(err)
	}
	request := plan.ScanRequest{Fields: inOrder(len(source.Fields())).columns, BatchRows: vector.DefaultBatchRows}
	for b.Loop() {
		for split, err := range source.(plan.BatchSource).Splits(b.Context(), request) {
			if err == nil {
				err = split(b.Context(), func(*vector.Batch) error { return nil })
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
