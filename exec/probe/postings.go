package probe

import (
	"iter"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// postings tell in which numbered places a key may be. They keep 32 bits of its hash, and so
// only prove absence. The zero value is empty.
type postings struct {
	// heads has the newest link of each hash, plus one.
	heads map[uint32]int32
	links []link
}

type link struct{ place, earlier int32 }

// bytesPerPosting is a link and its share of the map, with their spare room.
const bytesPerPosting = 32

func hashesOf(listed *vector.Batch) []uint64 { return keys.Hash(nil, listed.Columns, listed.Rows) }

func (p *postings) add(hash uint64, place int32) {
	head := p.heads[uint32(hash)]
	if head > 0 && p.links[head-1].place == place {
		return
	}
	if p.heads == nil {
		p.heads = map[uint32]int32{}
	}
	p.links = append(p.links, link{place, head})
	p.heads[uint32(hash)] = int32(len(p.links))
}

func (p *postings) places(hash uint64) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for at := p.heads[uint32(hash)]; at > 0 && yield(p.links[at-1].place); {
			at = p.links[at-1].earlier
		}
	}
}

// placesOf returns the places that may have one of the keys. It is nil if none does.
func (p *postings) placesOf(hashes []uint64) (found map[int32]bool) {
	followed := map[uint32]bool{}
	for _, hash := range hashes {
		if p.heads[uint32(hash)] == 0 || followed[uint32(hash)] {
			continue
		}
		followed[uint32(hash)] = true
		if found == nil {
			found = map[int32]bool{}
		}
		for place := range p.places(hash) {
			found[place] = true
		}
	}
	return found
}

// only returns the postings of the places that are kept.
func (p *postings) only(kept func(place int32) bool) (rest postings) {
	for hash := range p.heads {
		for place := range p.places(uint64(hash)) {
			if kept(place) {
				rest.add(uint64(hash), place)
			}
		}
	}
	return rest
}
