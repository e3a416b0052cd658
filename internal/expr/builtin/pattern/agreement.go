package pattern

import "slices"

// Package regexp takes the first match that backtracking would find, and PostgreSQL the longest or
// the shortest, part by part. This file proves for most expressions that the two are the same.

// maxComparedBranches bounds the work of comparing each branch with every other.
const maxComparedBranches = 64

// firstIsPreferred reports whether, whatever follows, the first way in which backtracking
// matches a node ends where PostgreSQL's does, and gives its groups the same text.
func (n *node) firstIsPreferred() bool {
	items := n.flat()
	if !slices.ContainsFunc(items, func(item *node) bool { return !item.isRun() }) {
		// Of two ways to match a row of runs, the later ends make a third, and so do the earlier.
		return n.has&(hasGreedy|hasLazy) != hasGreedy|hasLazy
	}
	choices := 0
	for i, item := range items {
		if !item.triesLongestFirst() {
			return false
		}
		if item.width == unbounded && !item.isStoppedBy(items[i+1:]) {
			choices++
		}
	}
	return choices <= 1 && n.has&hasLazy == 0
}

// isRun reports whether the node is a constraint, or any number of characters of one class.
func (n *node) isRun() bool {
	return n.kind == character || n.kind == constraint || n.kind == repetition && n.parts[0].kind == character
}

// isStoppedBy reports whether a run has no choice but to go on as far as it can.
func (n *node) isStoppedBy(following []*node) bool {
	next := leadingClasses(following)
	return n.isRun() && len(next) > 0 && next[0].isApartFrom(n.parts[0].class)
}

// leadingClasses are those of the characters that every match of some items begins with.
func leadingClasses(items []*node) (classes []class) {
	for _, item := range items {
		if item.kind == repetition && item.isRun() && item.min > 0 {
			return append(classes, item.parts[0].class)
		}
		if item.kind != character || len(classes) == maxComparedBranches {
			break
		}
		classes = append(classes, item.class)
	}
	return classes
}

func (n *node) triesLongestFirst() bool {
	switch {
	case n.isRun():
		return true
	case n.kind == alternation:
		return n.hasOrderedBranches()
	}
	part := n.parts[0]
	if n.max == 1 {
		return len(leadingClasses(part.flat())) > 0 && part.firstIsPreferred()
	}
	// Backtracking would keep what a group took in an earlier round.
	return part.width > 0 && !slices.ContainsFunc(part.flat(), func(item *node) bool { return item.has&hasCapture != 0 })
}

// hasOrderedBranches reports whether no branch can match more than an earlier one that matches too.
func (n *node) hasOrderedBranches() bool {
	if len(n.parts) > maxComparedBranches {
		return false
	}
	leads := make([][]class, len(n.parts))
	for i, branch := range n.parts {
		leads[i] = leadingClasses(branch.flat())
		for j, earlier := range n.parts[:i] {
			if !areApart(leads[i], leads[j]) && (branch.width == unbounded || earlier.width < branch.width) {
				return false
			}
		}
		if !branch.firstIsPreferred() {
			return false
		}
	}
	return true
}

func areApart(a, b []class) bool {
	for i := range min(len(a), len(b)) {
		if a[i].isApartFrom(b[i]) {
			return true
		}
	}
	return false
}

// groupsAgree reports whether backtracking shares out a match of a given length as PostgreSQL does.
func (n *node) groupsAgree() bool {
	switch {
	case n.has&hasCapture == 0:
		return true
	case n.kind == capture:
		return n.parts[0].groupsAgree()
	case n.kind == alternation:
		return !slices.ContainsFunc(n.parts, func(branch *node) bool { return !branch.groupsAgree() })
	case n.kind == sequence:
		return !slices.ContainsFunc(n.pieces(), func(piece *node) bool { return !piece.firstIsPreferred() })
	}
	return n.firstIsPreferred()
}

// endsWithText reports whether every match runs to the end of the text.
func (n *node) endsWithText() bool {
	items := n.flat()
	return len(items) > 0 && items[len(items)-1].kind == constraint && items[len(items)-1].place == textEnd
}
