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
	mu       sync.Mutex
	batches  []*vector.Batch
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
			chosen = append(chosen, h.batches[place])
		}
	}
	return chosen, nil
}

func (h *heldIndex) reset() {
	h.batches = nil
	h.postings = postings{}
	h.stale = 0
}

// follow makes the batches those that are held, which differ from the last ones only at the end.
func (h *heldIndex) follow(p Prober, key *Key, held txn.Held) error {
	if h.stale > len(h.batches) {
		h.reset()
	}
	var fresh []*vector.Batch
	same := held.Len()
	for batch := range held.Newest() {
		if same <= len(h.batches) && h.batches[same-1] == batch {
			break
		}
		fresh = append(fresh, batch)
		same--
	}
	if len(fresh) == 0 {
		return nil
	}
	h.stale += len(h.batches) - same
	h.batches = h.batches[:same]
	for _, batch := range slices.Backward(fresh) {
		hashes, err := key.hashes(p.Env(), []*vector.Batch{batch})
		if err != nil {
			return err
		}
		for _, hash := range hashes {
			h.postings.add(hash, int32(len(h.batches)))
		}
		h.batches = append(h.batches, batch)
	}
	return nil
}
