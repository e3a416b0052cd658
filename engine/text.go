package engine

import (
	"slices"
	"time"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// TextOptionsFor is TextOptions for some types, most of which need no view of the catalog.
func (s *Session) TextOptionsFor(types []*vector.Type) text.Options {
	if slices.ContainsFunc(types, func(t *vector.Type) bool { return t.IsObjectName() || t.IsNested() }) {
		return s.TextOptions()
	}
	return text.Options{Zone: s.settings.Zone(), Now: time.Now(), Style: s.settings.Style()}
}
