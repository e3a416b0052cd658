package action

import "slices"

// FileChanges is the net effect of some commits on the files. An add replaces any
// earlier one of its path; a remove cancels only the add with its deletion vector.
type FileChanges struct {
	// adds has nil where a later action overrode one.
	adds []*Add
	// latest indexes adds by path.
	latest  map[string]int
	removes []*Remove
	removed map[fileID]int
}

// Reconcile sums up commits, oldest first.
func Reconcile(commits []Actions) *FileChanges {
	var addCount int
	for _, commit := range commits {
		addCount += len(commit.Adds)
	}
	c := &FileChanges{latest: make(map[string]int, addCount), removed: map[fileID]int{}}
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

func (c *FileChanges) remove(r *Remove) {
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

func (c *FileChanges) add(a *Add) {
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
func (c *FileChanges) Empty() bool { return len(c.latest)+len(c.removed) == 0 }

// Adds returns the files that the commits add and leave in the table.
func (c *FileChanges) Adds() []*Add { return appendPresent(make([]*Add, 0, len(c.adds)), c.adds) }

// Removes returns the files that the commits remove and do not add again.
func (c *FileChanges) Removes() []*Remove { return appendPresent(nil, c.removes) }

// Paths yields the canonical path of each file that the commits name, at least once.
func (c *FileChanges) Paths(yield func(string) bool) {
	for path := range c.latest {
		if !yield(path) {
			return
		}
	}
	for id := range c.removed {
		if !yield(id.path) {
			return
		}
	}
}

// Overrides reports whether the commits remove or replace a file of an earlier version.
func (c *FileChanges) Overrides(earlier *Add) bool {
	id := earlier.id()
	_, replaced := c.latest[id.path]
	_, removed := c.removed[id]
	return replaced || removed
}

// Tombstones returns the last remove of each file that is not live. The removes come oldest first.
func Tombstones(removes []*Remove, live []*Add) []*Remove {
	if len(removes) == 0 {
		return nil
	}
	last := make(map[fileID]int, len(removes))
	for i, remove := range removes {
		last[remove.id()] = i
	}
	for _, add := range live {
		delete(last, add.id())
	}
	kept := make([]*Remove, len(removes))
	for _, i := range last {
		kept[i] = removes[i]
	}
	return appendPresent(kept[:0], kept)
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
