package mutate

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/memory"
)

func TestStoredMarksAgreeWithThoseInMemory(t *testing.T) {
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		plain := newMarks(exec.Options{}, nil)
		stored := newMarks(exec.Options{Memory: memory.NewPool(8 << (8 * seed)), TempDir: t.TempDir()}, nil)
		a, b := plain.newMarker(), stored.newMarker()
		var files, positions []int64
		for range 5000 {
			file, position := random.Int64N(3), random.Int64N(600)*pageRows+random.Int64N(4)*1365
			if a.mark(file, position) != b.mark(file, position) {
				t.Fatalf("seed %d: row %d of file %d was taken once only", seed, position, file)
			}
			files, positions = append(files, file), append(positions, position+random.Int64N(2))
		}
		if !reflect.DeepEqual(plain.files(), stored.files()) || !slices.Equal(plain.appendUnmarked(nil, files, positions), stored.appendUnmarked(nil, files, positions)) {
			t.Errorf("seed %d: the marks differ", seed)
		}
		for _, file := range plain.files() {
			if !plain.positions(file).Equals(stored.positions(file)) {
				t.Errorf("seed %d: the positions in file %d differ", seed, file.index)
			}
		}
		if err := stored.err(); err != nil || stored.close() == 0 {
			t.Errorf("seed %d: nothing was stored: %v", seed, err)
		}
	}
}
