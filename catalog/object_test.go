package catalog

import (
	"strconv"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

func sequenceNamed(name string) Object {
	return Object{ObjectName: ObjectName{Kind: SequenceKind, Name: Name{DefaultSchema, name}}, ID: name, Sequence: &Sequence{Start: 7}}
}

func viewNeeding(name, id string) Change {
	return Create(Relation{Name: Name{DefaultSchema, name}, View: &View{}, Needs: []string{id}})
}

func TestObjectsOutliveRenamesAndCheckpoints(t *testing.T) {
	w := newWarehouse(t)
	c := w.open()
	w.expect(w.commit(c, CreateObject(sequenceNamed("a"))), "")
	first := must(c.Load(w.Context())).ObjectByID("a")
	w.expect(w.commit(c, ReplaceObject(first, sequenceNamed("b"))), "")
	w.expect(w.commit(c, DropObject(first)), sqlerr.SerializationFailure)
	w.expect(w.commit(c, viewNeeding("b", "a")), sqlerr.DuplicateTable)
	for i := range checkpointInterval {
		w.expect(w.commit(c, CreateObject(sequenceNamed(strconv.Itoa(i)))), "")
	}
	state := must(w.open().Load(w.Context()))
	renamed := state.Object(sequenceNamed("b").ObjectName)
	if renamed == nil || renamed.ID != "a" || renamed.Sequence.Start != 7 || state.Object(first.ObjectName) != nil {
		t.Fatalf("got %+v", renamed)
	}
}

func TestNothingIsLeftNeedingADroppedObject(t *testing.T) {
	w := newWarehouse(t)
	c := w.open()
	w.expect(w.commit(c, CreateObject(sequenceNamed("a")), CreateObject(sequenceNamed("b"))), "")
	before := must(c.Load(w.Context()))
	w.expect(w.commit(c, viewNeeding("v", "a"), DropObject(before.ObjectByID("b"))), "")
	w.expect(w.commit(c, DropObject(before.ObjectByID("a"))), sqlerr.SerializationFailure)
	w.expect(w.commit(c, before.RequireDependents(before.ObjectByID("a"))), sqlerr.SerializationFailure)
	w.expect(w.commit(c, viewNeeding("w", "b")), sqlerr.SerializationFailure)
	w.expect(w.commit(c, DropObject(before.ObjectByID("a")), Drop(must(c.Load(w.Context())).Entry(Name{DefaultSchema, "v"}))), "")
}
