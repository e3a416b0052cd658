package joinorder

import (
	"cmp"
	"math"
	"slices"
)

const (
	// exhaustiveLimit is the most trees whose every order is tried.
	exhaustiveLimit = 12
	// A graph of more than largeGraph relations tries every order of fewer trees, and
	// weighs each tree against only that many of its neighbours, the smallest.
	largeGraph           = 32
	largeExhaustiveLimit = 6
	largePartners        = 8
	// A row costs this many times more to put in a hash table than to look up or pass on.
	buildCost = 3
)

// tree is one way to join some relations.
type tree struct {
	relations set
	size      int
	// neighbours are the relations that something ties to these.
	neighbours set
	// left and right are nil for a relation by itself.
	left, right *tree
	relation    *relation
	rows, cost  float64
}

// pending returns the attachment that a tree is, while it awaits its left side.
func (t *tree) pending() *attachment {
	if t.relation == nil {
		return nil
	}
	return t.relation.attachment
}

func canJoin(left, right *tree) bool {
	if a := right.pending(); a != nil {
		return left.pending() == nil && left.relations.covers(a.needs)
	}
	return left.pending() == nil
}

// isConnected reports whether a join would be anything but a product that multiplies rows.
func isConnected(left, right *tree) bool {
	return right.pending() != nil || left.neighbours.meets(right.relations) || min(left.rows, right.rows) <= 1
}

func joinCost(left, right *tree) float64 {
	return left.cost + right.cost + max(left.rows, right.rows) + buildCost*min(left.rows, right.rows)
}

func (g *graph) join(left, right *tree) *tree {
	t := &tree{relations: left.relations.union(right.relations), neighbours: left.neighbours.union(right.neighbours), left: left, right: right}
	t.size = left.size + right.size
	t.rows = g.estimate(t)
	t.cost = joinCost(left, right) + t.rows
	return t
}

// search returns the best tree that it finds, or nil if it is stopped.
func (g *graph) search() *tree {
	if g.stopped() {
		return nil
	}
	trees := make([]*tree, len(g.relations))
	for i := range trees {
		trees[i] = g.leaf(i)
	}
	limit, partners := exhaustiveLimit, largeGraph
	if len(trees) > largeGraph {
		limit, partners = largeExhaustiveLimit, largePartners
		slices.SortStableFunc(trees, byRows)
	}
	var offers []*tree
	for len(trees) > 1 {
		if g.stopped() {
			return nil
		}
		if len(trees) <= limit {
			if best := g.exhaust(trees); best != nil {
				return best
			}
		}
		if len(offers) == 0 {
			offers = g.allOffers(trees, partners)
		}
		best := slices.MinFunc(offers, byPromise)
		trees = slices.DeleteFunc(trees, func(t *tree) bool { return t == best.left || t == best.right })
		offers = slices.DeleteFunc(offers, func(t *tree) bool { return t.relations.meets(best.relations) })
		connected := g.offers(best, trees, partners, true)
		// A product is on offer only while there is nothing else.
		if !isProduct(best) || len(connected) > 0 {
			offers = append(slices.DeleteFunc(offers, isProduct), connected...)
		} else {
			offers = append(offers, g.offers(best, trees, partners, false)...)
		}
		at, _ := slices.BinarySearchFunc(trees, best, byRows)
		trees = slices.Insert(trees, at, best)
	}
	return trees[0]
}

func isProduct(t *tree) bool { return !isConnected(t.left, t.right) }

func byRows(a, b *tree) int { return cmp.Compare(a.rows, b.rows) }

// byPromise puts first the join that grows least, and then the smallest, which keeps a tree of equals shallow.
func byPromise(a, b *tree) int {
	return cmp.Or(cmp.Compare(growth(a), growth(b)), a.size-b.size)
}

// allOffers lists joins of each tree with those after it, and products only if there is no other.
func (g *graph) allOffers(trees []*tree, partners int) (offers []*tree) {
	for _, connected := range []bool{true, false} {
		for i, t := range trees {
			offers = append(offers, g.offers(t, trees[i+1:], partners, connected)...)
		}
		if len(offers) > 0 {
			break
		}
	}
	return offers
}

// offers joins a tree with the first few of the others that it can be joined with.
func (g *graph) offers(t *tree, others []*tree, partners int, connected bool) (offers []*tree) {
	for _, other := range others {
		left, right := t, other
		if t.pending() != nil {
			left, right = other, t
		}
		if canJoin(left, right) && isConnected(left, right) == connected {
			offers = append(offers, g.join(left, right))
		}
		if len(offers) == partners {
			break
		}
	}
	return offers
}

// growth ranks a join by its rows against those of its larger side, so that the ones that filter come first.
func growth(t *tree) float64 { return t.rows / max(t.left.rows, t.right.rows) }

// exhaust returns the cheapest way to join all trees without a product, or nil.
func (g *graph) exhaust(trees []*tree) *tree {
	best := make([]*tree, 1<<len(trees))
	for i, t := range trees {
		best[1<<i] = t
	}
	for subset := range best {
		var left, right *tree
		lowest := math.Inf(1)
		for part := (subset - 1) & subset; part > 0; part = (part - 1) & subset {
			a, b := best[part], best[subset&^part]
			if a != nil && b != nil && canJoin(a, b) && isConnected(a, b) && joinCost(a, b) < lowest {
				left, right, lowest = a, b, joinCost(a, b)
			}
		}
		if left != nil {
			best[subset] = g.join(left, right)
		}
	}
	return best[len(best)-1]
}
