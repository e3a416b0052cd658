package plan

import "slices"

var mirroredKinds = map[JoinKind]JoinKind{
	InnerJoin: InnerJoin, FullJoin: FullJoin,
	LeftJoin: RightJoin, RightJoin: LeftJoin,
	SemiJoin: RightSemiJoin, RightSemiJoin: SemiJoin,
	AntiJoin: RightAntiJoin, RightAntiJoin: AntiJoin,
}

// Mirror exchanges the sides of a join, if its kind has a mirror image. It changes nothing that a copy of the node shares.
func (n *Join) Mirror() {
	kind, ok := mirroredKinds[n.Kind]
	if !ok {
		return
	}
	n.Kind = kind
	n.Left, n.Right = n.Right, n.Left
	n.Keys = slices.Clone(n.Keys)
	for i := range n.Keys {
		key := &n.Keys[i]
		key.Left, key.Right = key.Right, key.Left
	}
}

// StreamsLeft reports whether each left row gives its results by itself, whatever other left rows there are.
func (k JoinKind) StreamsLeft() bool {
	return k != FullJoin && k != RightJoin && k != RightSemiJoin && k != RightAntiJoin
}

// StreamsRight reports whether a join of the kind can be mirrored into one that StreamsLeft.
func (k JoinKind) StreamsRight() bool {
	mirrored, ok := mirroredKinds[k]
	return ok && mirrored.StreamsLeft()
}
