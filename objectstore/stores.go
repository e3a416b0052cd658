package objectstore

import (
	"maps"
	"slices"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Stores is the Store that reaches every registered kind. It is immutable: With
// makes a layer that one connection can keep to itself.
type Stores struct {
	Router
	byScheme map[Scheme]Store
	// mounts come before byScheme, the longest prefix first.
	mounts []mount
}

type mount struct {
	prefix Location
	store  Store
}

// NewStores opens each kind without settings.
func NewStores() *Stores {
	byScheme := map[Scheme]Store{}
	for scheme, kind := range kinds {
		byScheme[scheme] = kind.Open()
	}
	return assemble(byScheme, nil)
}

// With uses the settings at and under the prefix, or, for the zero Location,
// wherever in their scheme no prefix applies. The longest prefix wins, then the
// latest. Other stores, with their connections, are shared with s.
func (s *Stores) With(prefix Location, settings Settings) (*Stores, error) {
	added, err := settings.Open()
	if err != nil {
		return nil, err
	}
	if prefix.IsZero() {
		byScheme := maps.Clone(s.byScheme)
		byScheme[settings.Scheme()] = added
		return assemble(byScheme, s.mounts), nil
	}
	if prefix.scheme != settings.Scheme() {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%s settings cannot apply to %q", kinds[settings.Scheme()].Name(), prefix)
	}
	mounts := append([]mount{{prefix, added}}, s.mounts...)
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(b.prefix.path) - len(a.prefix.path) })
	return assemble(s.byScheme, mounts), nil
}

func assemble(byScheme map[Scheme]Store, mounts []mount) *Stores {
	route := func(at Location, _ Access) (Store, error) {
		for _, m := range mounts {
			if m.prefix.Contains(at) {
				return m.store, nil
			}
		}
		if store := byScheme[at.scheme]; store != nil {
			return store, nil
		}
		return nil, unknownScheme(string(at.scheme))
	}
	return &Stores{Router: route, byScheme: byScheme, mounts: mounts}
}
