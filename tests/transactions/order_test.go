package transactions

import (
	"fmt"
	"slices"
	"strings"
)

// point is an instant: a transaction's commit, or the taking of one of its snapshots.
//
//	READ COMMITTED    a snapshot for each statement
//	REPEATABLE READ   one snapshot, which has the last write to every row that the transaction writes
//	SERIALIZABLE      one snapshot, at the instant of the commit
//
// A history keeps to its levels if all the points can be put in one order. Below SERIALIZABLE two
// readers may disagree on the order of unrelated commits to different tables, so a snapshot is a point for each
// table, and findEffectWithoutCause holds those together.
type point struct {
	transaction *transaction
	// snapshot is empty for the commit.
	snapshot string
	// read counts from 1 the statements that have a snapshot of their own.
	read int
}

func (p point) String() string {
	if p.snapshot == "" {
		return fmt.Sprintf("%v commits", p.transaction)
	}
	return fmt.Sprintf("%v takes %s", p.transaction, p.snapshot)
}

// The reasons for which a point comes before a commit that it knows nothing of.
const (
	unseenIn = "unseen in"
	lockedIn = "locked in"
)

type edge struct {
	to     point
	reason string
	key    key
}

// order has, for each point, those that must come later.
type order struct {
	later  map[point][]edge
	points []point
}

func (o *order) require(earlier, later point, reason string, k key) {
	if earlier == later {
		return
	}
	if o.later[earlier] == nil {
		o.points = append(o.points, earlier)
	}
	o.later[earlier] = append(o.later[earlier], edge{later, reason, k})
}

func commitOf(t *transaction) point { return point{transaction: t} }

func (c *checker) snapshotOf(t *transaction, statement int, table string) point {
	switch {
	case t.level == readCommitted:
		return point{t, fmt.Sprintf("%s for read %d", table, statement+1), statement + 1}
	case t.level == serializable && c.tookEffect(t):
		return commitOf(t)
	}
	return point{transaction: t, snapshot: "its snapshot of " + table}
}

func (c *checker) checkOrder() {
	o := &order{later: map[point][]edge{}}
	for _, t := range c.transactions {
		if t.level == byPath {
			continue
		}
		for i, r := range t.reads {
			c.orderRead(o, t, i, r)
		}
		if c.tookEffect(t) {
			c.orderCommit(o, t)
		}
	}
	if cycle := o.findCycle(); cycle != nil {
		c.report(noOrder, "%s", spell(cycle))
	} else if way := o.findEffectWithoutCause(); way != nil {
		c.report(noOrder, "%s", spell(way))
	}
}

// orderRead puts a snapshot between the writes that it saw and missed. Another engine's append passes over
// fences and has no epoch, so it is ordered only before what begins after its acknowledgement.
func (c *checker) orderRead(o *order, t *transaction, statement int, r read) {
	lists := c.lists(r)
	for _, table := range r.tables {
		snapshot := c.snapshotOf(t, statement, table)
		o.require(snapshot, commitOf(t), "in one transaction", key{})
		c.orderAfterAcknowledged(o, snapshot, snapshotTime(t, r))
		for _, k := range c.keys {
			if k.table != table || !r.covers(k) || slices.Contains(r.own, k) {
				continue
			}
			seen, final := lists[k], c.final[k]
			if len(seen) > 0 && c.byNumber[seen[len(seen)-1]].level != byPath {
				o.require(commitOf(c.byNumber[seen[len(seen)-1]]), snapshot, "seen in", k)
			}
			if len(seen) == len(final) {
				continue
			}
			next := c.byNumber[final[len(seen)]]
			if next.level == byPath && (snapshot != commitOf(t) || next.ended > t.committing) {
				continue
			}
			o.require(snapshot, commitOf(next), unseenIn, k)
			if r.locked && c.tookEffect(t) {
				o.require(commitOf(t), commitOf(next), lockedIn, k)
			}
		}
	}
}

func (c *checker) orderCommit(o *order, t *transaction) {
	if len(t.writes) > 0 || slices.ContainsFunc(t.reads, func(r read) bool { return r.locked }) {
		c.orderAfterAcknowledged(o, commitOf(t), t.committing)
	}
	for _, k := range t.writes {
		position := slices.Index(c.final[k], t.number)
		if position == 0 {
			continue
		}
		previous := commitOf(c.byNumber[c.final[k][position-1]])
		o.require(previous, commitOf(t), "overwritten in", k)
		if t.level == repeatableRead {
			o.require(previous, c.snapshotOf(t, 0, k.table), "overwritten in", k)
		}
	}
}

func (c *checker) orderAfterAcknowledged(o *order, p point, began moment) {
	for _, earlier := range c.transactions {
		if earlier.outcome == acknowledged && len(earlier.writes) > 0 && earlier.ended < began {
			o.require(commitOf(earlier), p, "acknowledged before", key{})
		}
	}
}

// findCycle returns a shortest cycle, if there is one.
func (o *order) findCycle() (shortest []edge) {
	for _, start := range o.points {
		cycle := o.way(edge{to: start}, func(p point) bool { return p == start }, func(edge) bool { return true })
		if cycle != nil && (shortest == nil || len(cycle) < len(shortest)) {
			shortest = cycle
		}
	}
	return shortest
}

// findEffectWithoutCause looks for a snapshot that missed a commit in one table, and
// saw in another something that followed from that commit.
func (o *order) findEffectWithoutCause() []edge {
	for _, start := range o.points {
		if start.snapshot == "" {
			continue
		}
		isOwnSnapshot := func(p point) bool {
			return p.transaction == start.transaction && p.snapshot != "" && p.read == start.read
		}
		for _, missed := range o.later[start] {
			if missed.reason != unseenIn {
				continue
			}
			if way := o.way(missed, isOwnSnapshot, func(e edge) bool { return e.reason != unseenIn && e.reason != lockedIn }); way != nil {
				return slices.Insert(way, 0, edge{to: start})
			}
		}
	}
	return nil
}

// way searches by breadth, and returns the edges from the first one on.
func (o *order) way(first edge, isGoal func(point) bool, usable func(edge) bool) []edge {
	type visit struct {
		edge
		from int
	}
	visits := []visit{{first, -1}}
	reached := map[point]bool{}
	for i := 0; i < len(visits); i++ {
		for _, e := range o.later[visits[i].to] {
			if !usable(e) || reached[e.to] {
				continue
			}
			if isGoal(e.to) {
				way := []edge{e}
				for at := i; at >= 0; at = visits[at].from {
					way = append(way, visits[at].edge)
				}
				slices.Reverse(way)
				return way
			}
			reached[e.to] = true
			visits = append(visits, visit{e, i})
		}
	}
	return nil
}

func spell(way []edge) string {
	steps := []string{way[0].to.String()}
	for _, e := range way[1:] {
		if e.key != (key{}) {
			e.reason += " " + e.key.String()
		}
		steps = append(steps, fmt.Sprintf("(%s) %v", e.reason, e.to))
	}
	return strings.Join(steps, " < ")
}
