package transactions

import (
	"cmp"
	"maps"
	"slices"
)

type anomalyKind string

const (
	lost        anomalyKind = "lost write"
	duplicated  anomalyKind = "duplicate"
	abortedSeen anomalyKind = "uncommitted write seen"
	halfSeen    anomalyKind = "half-seen transaction"
	brokenKey   anomalyKind = "broken key"
	staleRead   anomalyKind = "stale read"
	ownUnseen   anomalyKind = "own write unseen"
	noOrder     anomalyKind = "forbidden by the level"
	pathDiffers anomalyKind = "other rows by path"
	wrongAnswer anomalyKind = "wrong answer or error"
)

type anomaly struct {
	kind   anomalyKind
	detail string
}

// checker judges a history by the rows that the tables have at its end.
type checker struct {
	*history
	byNumber map[int]*transaction
	deleter  *transaction
	final    map[key]list
	// keys are all that anybody tried to write.
	keys []key
}

// check adds to the history's anomalies. The last read has every table.
func check(h *history, last read) {
	c := &checker{history: h, byNumber: map[int]*transaction{}}
	slices.SortFunc(h.transactions, func(a, b *transaction) int { return a.number - b.number })
	for _, t := range h.transactions {
		c.byNumber[t.number] = t
		c.keys = append(c.keys, t.writes...)
		if t.deletes {
			c.deleter = t
		}
	}
	slices.SortFunc(c.keys, compareKeys)
	c.keys = slices.Compact(c.keys)
	c.final = c.lists(last)
	for _, t := range h.transactions {
		c.checkOutcome(t)
		for _, r := range t.reads {
			c.checkKeys(t, r)
			c.checkLists(t, r)
			c.checkWriters(t, r)
		}
	}
	// The order is made of the lists, so it means something only if they are sound.
	if len(h.anomalies) == 0 {
		c.checkOrder()
	}
}

func compareKeys(a, b key) int { return cmp.Or(cmp.Compare(a.table, b.table), a.id-b.id) }

// lists has an entry for every row that a read covers. The doomed row's absence counts as its deleter's append.
func (c *checker) lists(r read) map[key]list {
	lists := map[key]list{}
	for _, k := range c.keys {
		if r.covers(k) {
			lists[k] = nil
		}
	}
	if r.covers(doomed) && c.deleter != nil {
		lists[doomed] = list{setup, c.deleter.number}
	}
	for _, row := range r.rows {
		lists[row.key] = row.list
	}
	return lists
}

// tookEffect settles an unknown outcome.
func (c *checker) tookEffect(t *transaction) bool {
	return t.outcome == acknowledged || t.outcome == unknown && slices.ContainsFunc(t.writes, func(k key) bool {
		return slices.Contains(c.final[k], t.number)
	})
}

func (c *checker) checkOutcome(t *transaction) {
	for _, k := range t.writes {
		if c.tookEffect(t) && !slices.Contains(c.final[k], t.number) {
			c.report(lost, "%v committed, but %v ends as [%v]", t, k, c.final[k])
		}
	}
}

func (c *checker) checkKeys(t *transaction, r read) {
	present := map[key]bool{}
	for _, row := range r.rows {
		switch {
		case present[row.key] && slices.Contains(contested, row.key):
			c.report(brokenKey, "%v read two rows %v", t, row.key)
		case present[row.key]:
			c.report(duplicated, "%v read two rows %v", t, row.key)
		case !r.covers(row.key):
			c.report(wrongAnswer, "%v did not ask for %v", t, row.key)
		}
		present[row.key] = true
	}
	for _, row := range r.rows {
		parent := key{"a", row.parent}
		// A transaction's own writes may be checked as late as its commit.
		own := slices.Contains(r.own, row.key) || slices.Contains(r.own, parent)
		if row.parent != 0 && r.covers(parent) && !present[parent] && !own {
			c.report(brokenKey, "%v read %v without its parent %v", t, row.key, parent)
		}
	}
}

// checkLists expects each list to be a beginning of the last one, and then the reader's own write.
func (c *checker) checkLists(t *transaction, r read) {
	lists := c.lists(r)
	for _, k := range slices.SortedFunc(maps.Keys(lists), compareKeys) {
		seen := lists[k]
		if slices.Contains(r.own, k) {
			if len(seen) == 0 || seen[len(seen)-1] != t.number {
				c.report(ownUnseen, "%v wrote %v, and then read [%v]", t, k, seen)
				continue
			}
			if !c.tookEffect(t) {
				seen = seen[:len(seen)-1]
			}
		}
		for i, number := range seen {
			writer := c.byNumber[number]
			switch {
			case writer == nil || writer.outcome == aborted || !slices.Contains(writer.writes, k):
				c.report(abortedSeen, "%v read %v as [%v], but T%d did not commit that", t, k, seen, number)
			case slices.Index(seen, number) < i:
				c.report(duplicated, "%v read %v as [%v]", t, k, seen)
			}
		}
		if final := c.final[k]; len(seen) > len(final) || !slices.Equal(seen, final[:len(seen)]) {
			c.report(lost, "%v read %v as [%v], but it ends as [%v]", t, k, seen, final)
		}
	}
}

// checkWriters expects a statement to see all of a transaction or none, and all of one that was acknowledged before.
func (c *checker) checkWriters(t *transaction, r read) {
	lists := c.lists(r)
	for _, writer := range c.transactions {
		if writer == t || !c.tookEffect(writer) {
			continue
		}
		var seen, unseen []key
		for _, k := range writer.writes {
			switch {
			case !r.covers(k):
			case slices.Contains(r.own, k) && !c.tookEffect(t):
				// It may have overwritten the row, which is then why it failed.
			case slices.Contains(lists[k], writer.number):
				seen = append(seen, k)
			default:
				unseen = append(unseen, k)
			}
		}
		switch {
		case len(unseen) == 0:
		case len(seen) > 0:
			c.report(halfSeen, "%v saw %v in %v and not in %v", t, writer, seen, unseen)
		case t.level != byPath && writer.outcome == acknowledged && writer.ended < snapshotTime(t, r):
			c.report(staleRead, "%v did not see %v in %v, which was acknowledged before", t, writer, unseen)
		}
	}
}

// snapshotTime is the earliest at which a read's snapshot may have been taken.
func snapshotTime(t *transaction, r read) moment {
	if t.level == readCommitted {
		return r.began
	}
	return t.began
}
