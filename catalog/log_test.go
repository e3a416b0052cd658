package catalog

import (
	"testing"

	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

func TestALongLogCostsNoMoreThanAShortOne(t *testing.T) {
	const epochs = 5*checkpointInterval + 2
	disk := must(objectstore.Parse(t.TempDir()))
	for _, w := range []warehouse{newWarehouse(t), {t, objectstore.Local{}, disk}} {
		store := storetest.Wrap(w.store)
		w.store = store
		writer := w.open()
		w.expect(w.commit(writer, Create(w.table("t"))), "")
		began := must(writer.Load(t.Context()))
		moved := &Arrival{ID: "a", root: w.root.Join("moved")}
		must(writer.record(t.Context(), moved.Change()))
		state := must(writer.Load(t.Context()))
		store.Reset()
		for range epochs {
			state = must(writer.EndEpoch(t.Context(), state))
		}
		if read := store.Requests(storetest.Open); len(read) > 0 {
			t.Errorf("the writer read back %v", read)
		}

		store.Reset()
		cold := w.open()
		loaded := must(cold.Load(t.Context()))
		used := must(cold.rootsUsed(t.Context(), began.version, loaded))
		if loaded.version != state.version || loaded.Entry(Name{DefaultSchema, "t"}) == nil || !used[moved.root] {
			t.Errorf("version %d was loaded as %+v, which used %v", state.version, loaded, used)
		}
		if requests := store.Requests(); len(requests) > 10 {
			t.Errorf("a cold load made %d requests", len(requests))
		}

		// Checkpoints and their hints only save time.
		for _, version := range must(cold.checkpointHints(t.Context())) {
			w.expect(store.Delete(t.Context(), cold.file(version, checkpointSuffix)), "")
		}
		if replayed := must(w.open().Load(t.Context())); replayed.version != state.version || len(replayed.Entries()) != 1 {
			t.Errorf("without checkpoints, got %+v", replayed)
		}
	}
}

func TestTheLaterOfTwoOverlappingLoadsIsCached(t *testing.T) {
	w := newWarehouse(t)
	writer := w.open()
	w.expect(w.commit(writer, Create(w.table("t"))), "")
	store := storetest.Wrap(w.store)
	reader := New(store, w.root, nil)
	store.Inject(func(storetest.Request) storetest.Fault {
		store.Inject(nil)
		must(writer.EndEpoch(t.Context(), must(reader.Load(t.Context()))))
		return storetest.None
	})
	if loaded := must(reader.Load(t.Context())); reader.Cached() != loaded {
		t.Errorf("version %d was loaded, and %d is cached", loaded.version, reader.Cached().version)
	}
}
