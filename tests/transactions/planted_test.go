package transactions

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/tests/testkit/simtest"
)

func isCommit(at objectstore.Location, folder string) bool {
	return at.Parent().Name() == folder && strings.HasSuffix(at.Name(), ".json")
}

// overwriting gives a table's version to everybody who asks for it.
type overwriting struct{ objectstore.Store }

func (s overwriting) PutIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	if isCommit(at, delta.LogFolder) {
		return objectstore.Put(ctx, s.Store, at, data)
	}
	return s.Store.PutIfAbsent(ctx, at, data)
}

// lagging lists the files of one kind of log only once they have some age.
type lagging struct {
	objectstore.Store
	folder string
}

func (s lagging) List(ctx context.Context, folder objectstore.Location, options objectstore.ListOptions) iter.Seq2[objectstore.Object, error] {
	const lag = 40 * time.Millisecond
	return func(yield func(objectstore.Object, error) bool) {
		for object, err := range s.Store.List(ctx, folder, options) {
			if folder.Name() == s.folder && time.Since(object.ModTime) < lag {
				continue
			}
			if !yield(object, err) {
				return
			}
		}
	}
}

// forgetful acknowledges a decision, and keeps nothing of it.
type forgetful struct{ objectstore.Store }

func (s forgetful) PutIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	if isCommit(at, catalog.LogFolder) && bytes.Contains(data, []byte(`"part"`)) {
		return nil
	}
	return s.Store.PutIfAbsent(ctx, at, data)
}

// transfers has no trouble but the planted one.
func transfers(seed uint64) *scenario {
	s := newScenario(seed)
	s.layout = layout{}
	s.weather = simtest.Weather{}
	s.pause = 30 * time.Millisecond
	a := s.author
	a.layout = s.layout
	for _, machine := range []int{firstWriter, secondWriter} {
		s.addActor(machine, 2, func() *plan {
			p := a.newPlan()
			a.transfer(p)
			return p
		})
	}
	s.addActor(readOnly, 6, a.reader)
	return s
}

func TestPlantedFaultsAreCaught(t *testing.T) {
	const mostSeeds = 400
	faults := []struct {
		name  string
		plant func(objectstore.Store) objectstore.Store
		want  anomalyKind
	}{
		{"a put-if-absent that overwrites", func(s objectstore.Store) objectstore.Store { return overwriting{s} }, lost},
		{"a stale listing", func(s objectstore.Store) objectstore.Store { return lagging{s, delta.LogFolder} }, staleRead},
		{"a decision that is dropped", func(s objectstore.Store) objectstore.Store { return forgetful{s} }, halfSeen},
	}
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			for seed := range uint64(mostSeeds) {
				anomalies := simulate(t, transfers(seed), fault.plant).anomalies
				i := slices.IndexFunc(anomalies, func(a anomaly) bool { return a.kind == fault.want })
				if i < 0 {
					continue
				}
				t.Logf("seed %d: %s: %s", seed, fault.want, anomalies[i].detail)
				if sound := simulate(t, transfers(seed), nil).anomalies; len(sound) > 0 {
					t.Errorf("the seed fails without the fault too: %v", sound)
				}
				return
			}
			t.Errorf("no %s in %d seeds", fault.want, mostSeeds)
		})
	}
}
