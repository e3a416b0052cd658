package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deltasql/deltasql/objectstore"
)

// ClaimLease is how long a claim counts unless it is renewed. It decides only who goes first.
const ClaimLease = 3 * time.Second

// ErrClaimed refuses a claim on a table that has another.
var ErrClaimed = errors.New("the table is claimed")

// Claim asks writers to leave a table to a commit that keeps losing to them.
type Claim struct {
	ID      string    `json:"id"`
	Renewed time.Time `json:"renewed"`
	// Appends says that blind appends are asked too.
	Appends bool `json:"appends,omitempty"`
	root    objectstore.Location
}

// ClaimOn returns a table's claim, or nil if it has none whose lease lasts.
func (s *State) ClaimOn(root objectstore.Location) *Claim {
	for _, claim := range s.commits.claims {
		if claim.root == root && time.Since(claim.Renewed) < ClaimLease {
			return claim
		}
	}
	return nil
}

// Claim takes or renews a claim on all the tables, or on none.
func (c *Catalog) Claim(ctx context.Context, id string, roots []objectstore.Location, appends bool) error {
	_, err := c.append(ctx, func(latest *State) ([]Change, error) {
		changes := []Change{{forget: id}}
		for _, claim := range latest.commits.claims {
			if time.Since(claim.Renewed) >= ClaimLease {
				changes = append(changes, Change{forget: claim.ID})
			}
		}
		for _, root := range roots {
			if other := latest.ClaimOn(root); other != nil && other.ID != id {
				return nil, ErrClaimed
			}
			changes = append(changes, Change{claim: &Claim{id, time.Now().UTC(), appends, root}})
		}
		return changes, nil
	})
	return err
}

// Unclaim ends a claim, whoever took it.
func (c *Catalog) Unclaim(ctx context.Context, id string) error {
	_, err := c.append(ctx, func(latest *State) ([]Change, error) {
		if !slices.ContainsFunc(latest.commits.claims, func(claim *Claim) bool { return claim.ID == id }) {
			return nil, nil
		}
		return []Change{{forget: id}}, nil
	})
	return err
}
