package joinorder

import (
	"math"
	"slices"
)

const (
	// exhaustiveLimit is the most trees whose every order is tried.
	exhaustiveLimit = 12
	// A row costs this many times more to put in a hash table than to look up or pass on.
	buildCost = 3
)

// tree is one way to join some relations.
type tree struct {
	relations set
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
	t.rows = g.estimate(t)
	t.cost = joinCost(left, right) + t.rows
	return t
}

func (g *graph) search() *tree {
	trees := make([]*tree, len(g.relations))
	for i := range trees {
		trees[i] = g.leaf(i)
	}
	joined := map[[2]*tree]*tree{}
	for len(trees) > 1 {
		if len(trees) <= exhaustiveLimit {
			if best := g.exhaust(trees); best != nil {
				return best
			}
		}
		trees = g.joinBestPair(trees, joined)
	}
	return trees[0]
}

// joinBestPair makes the join with the fewest rows, and a product only if there is no other.
func (g *graph) joinBestPair(trees []*tree, joined map[[2]*tree]*tree) []*tree {
	var best *tree
	for _, connected := range []bool{true, false} {
		for i, left := range trees {
			for j, right := range trees {
				if i == j || j < i && right.pending() == nil || !canJoin(left, right) || isConnected(left, right) != connected {
					continue
				}
				pair := [2]*tree{left, right}
				if joined[pair] == nil {
					joined[pair] = g.join(left, right)
				}
				if best == nil || growth(joined[pair]) < growth(best) {
					best = joined[pair]
				}
			}
		}
		if best != nil {
			break
		}
	}
	return append(slices.DeleteFunc(trees, func(t *tree) bool { return t == best.left || t == best.right }), best)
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
