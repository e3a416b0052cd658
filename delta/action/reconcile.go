package action

import "slices"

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

// Reconcile sums up commits, oldest first.
func Reconcile(commits []Actions) *fileChanges {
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
	c.removed[id] = len(c.removes)
	c.removes = append(c.removes, r)
}

func (c *fileChanges) add(a *Add) {
	id := a.id()
	if i, ok := c.latest[id.path]; ok {
		c.adds[i] = nil
	}
	if i, ok := c.removed[id]; ok {
		c.removes[i] = nil
	}
	c.latest[id.path] = len(c.adds)
	c.adds = append(c.adds, a)
}

// Empty reports whether the commits have no file action.
func (c *fileChanges) Empty() bool { return len(c.latest)+len(c.removed) == 0 }

// ApplyToFiles returns the live files, and the positions in earlier of those that come first.
func (c *fileChanges) ApplyToFiles(earlier []*Add) (adds []*Add, kept []int32) {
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

// ApplyToTombstones returns the removed files that have not been added again.
func (c *fileChanges) ApplyToTombstones(earlier []*Remove) []*Remove {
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

// MissingFrom returns the files of the second list that the first lacks.
func MissingFrom(list, files []*Add) []*Add {
	present := make(map[fileID]bool, len(list))
	for _, file := range list {
		present[file.id()] = true
	}
	var missing []*Add
	for _, file := range files {
		if !present[file.id()] {
			missing = append(missing, file)
		}
	}
	return missing
}

// Reconciled reports whether no two actions are about the same thing, so that their order does not matter.
func (a Actions) Reconciled() bool {
	merged := Actions{}.Then(Actions{AppTransactions: a.AppTransactions, Domains: a.Domains})
	files := Reconcile([]Actions{a})
	return len(merged.AppTransactions) == len(a.AppTransactions) && len(merged.Domains) == len(a.Domains) &&
		!slices.Contains(files.adds, nil) && !slices.Contains(files.removes, nil)
}
