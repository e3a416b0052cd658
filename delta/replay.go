package delta

import (
	"maps"
	"slices"
)

// replay returns the state after some commits, oldest first. Version and anchor are the caller's to set.
func (s *Snapshot) replay(commits []Actions) (*Snapshot, error) {
	next := *s
	next.appTransactions, next.domains = maps.Clone(s.appTransactions), maps.Clone(s.domains)
	redefined := s.Schema == nil
	for _, commit := range commits {
		next.applyTableActions(commit)
		redefined = redefined || commit.Protocol != nil || commit.Metadata != nil
	}
	if redefined {
		if err := next.interpret(); err != nil {
			return nil, err
		}
	}
	changes := reconcile(commits)
	if len(changes.latest)+len(changes.removed) == 0 && !redefined {
		return &next, nil
	}
	adds, kept := changes.applyToFiles(s.Files.Adds)
	next.Files, next.Tombstones = next.FilesOf(adds), changes.applyToTombstones(s.Tombstones)
	next.totals = totals{}.plus(adds)
	if !redefined {
		next.Files.inherit(s.Files, kept)
	}
	return &next, nil
}

// applyTableActions applies all but the file actions, in place.
func (s *Snapshot) applyTableActions(a Actions) {
	if a.Protocol != nil {
		s.Protocol = *a.Protocol
	}
	if a.Metadata != nil {
		s.Metadata = a.Metadata
	}
	for _, t := range a.AppTransactions {
		s.appTransactions[t.AppID] = t
	}
	for _, d := range a.Domains {
		if d.Removed {
			delete(s.domains, d.Domain)
		} else {
			s.domains[d.Domain] = d.Configuration
		}
	}
}

// fileChanges is the net effect of some commits on the files. An add replaces any
// earlier one of its path; a remove cancels only the add with its deletion vector.
type fileChanges struct {
	// adds has nil where a later action overrode one.
	adds []*Add
	// latest indexes adds by path.
	latest  map[string]int
	removes []*Remove
	removed map[fileID]int
}

func reconcile(commits []Actions) *fileChanges {
	var addCount int
	for _, commit := range commits {
		addCount += len(commit.Adds)
	}
	c := &fileChanges{latest: make(map[string]int, addCount), removed: map[fileID]int{}}
	for _, commit := range commits {
		for _, remove := range commit.Removes {
			c.remove(remove)
		}
		for _, add := range commit.Adds {
			c.add(add)
		}
	}
	return c
}

func (c *fileChanges) remove(r *Remove) {
	id := r.id()
	if i, ok := c.latest[id.path]; ok && c.adds[i] != nil && c.adds[i].DeletionVector.ID() == id.deletionVector {
		c.adds[i] = nil
	}
	if i, ok := c.removed[id]; ok {
		c.removes[i] = nil
	}
	c.removed[id], c.removes = len(c.removes), append(c.removes, r)
}

func (c *fileChanges) add(a *Add) {
	id := a.id()
	if i, ok := c.latest[id.path]; ok {
		c.adds[i] = nil
	}
	if i, ok := c.removed[id]; ok {
		c.removes[i] = nil
	}
	c.latest[id.path], c.adds = len(c.adds), append(c.adds, a)
}

// applyToFiles returns the live files, and the positions in earlier of those that come first.
func (c *fileChanges) applyToFiles(earlier []*Add) (adds []*Add, kept []int32) {
	adds, kept = make([]*Add, 0, len(earlier)+len(c.adds)), make([]int32, 0, len(earlier))
	for i, add := range earlier {
		id := add.id()
		_, replaced := c.latest[id.path]
		if _, removed := c.removed[id]; !replaced && !removed {
			adds, kept = append(adds, add), append(kept, int32(i))
		}
	}
	return appendPresent(adds, c.adds), kept
}

func (c *fileChanges) applyToTombstones(earlier []*Remove) []*Remove {
	kept := slices.DeleteFunc(slices.Clone(earlier), func(r *Remove) bool {
		id := r.id()
		if _, again := c.removed[id]; again {
			return true
		}
		i, added := c.latest[id.path]
		return added && c.adds[i] != nil && c.adds[i].DeletionVector.ID() == id.deletionVector
	})
	return appendPresent(kept, c.removes)
}

func appendPresent[T any](list, items []*T) []*T {
	for _, item := range items {
		if item != nil {
			list = append(list, item)
		}
	}
	return list
}
