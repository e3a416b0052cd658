package probe

import (
	"slices"
	"sync"

	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/txn"
)

// fewBatches are searched one by one.
const fewBatches = 8

// heldIndex keeps a transaction of many INSERTs from searching all the earlier ones' rows at each.
// A batch's place is its statement's among those.
type heldIndex struct {
	mu sync.Mutex
	// upTo has, for each place, the rows that end with its batch.
	upTo     []txn.Held
	postings postings
	// stale counts the batches that were rolled back, whose postings remain.
	stale int
}

func (p Prober) chooseHeld(key *Key, held txn.Held, hashes []uint64) ([]*vector.Batch, error) {
	if held.Len() <= fewBatches {
		return p.chooseBatches(key, slices.Collect(held.Newest()), hashes)
	}
	note, _ := held.Notes().LoadOrStore(key.name, &heldIndex{})
	h := note.(*heldIndex)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.follow(p, key, held); err != nil {
		h.reset()
		return nil, err
	}
	var chosen []*vector.Batch
	for place := range h.postings.placesOf(hashes) {
		if int(place) < held.Len() {
			batch, _ := h.upTo[place].Last()
			chosen = append(chosen, batch)
		}
	}
	return chosen, nil
}

func (h *heldIndex) reset() {
	h.upTo = nil
	h.postings = postings{}
	h.stale = 0
}

// follow makes the batches those that are held, which differ from the last ones only at the end.
func (h *heldIndex) follow(p Prober, key *Key, held txn.Held) error {
	if h.stale > len(h.upTo) {
		h.reset()
	}
	var fresh []txn.Held
	for !held.IsEmpty() && (held.Len() > len(h.upTo) || h.upTo[held.Len()-1] != held) {
		fresh = append(fresh, held)
		_, held = held.Last()
	}
	if len(fresh) == 0 {
		return nil
	}
	h.stale += len(h.upTo) - held.Len()
	h.upTo = h.upTo[:held.Len()]
	for _, rows := range slices.Backward(fresh) {
		batch, _ := rows.Last()
		hashes, err := key.hashes(p.Env(), []*vector.Batch{batch})
		if err != nil {
			return err
		}
		for _, hash := range hashes {
			h.postings.add(hash, int32(len(h.upTo)))
		}
		h.upTo = append(h.upTo, rows)
	}
	return nil
}
