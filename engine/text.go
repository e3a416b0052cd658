package engine

import (
	"context"
	"slices"
	"time"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// TextOptions say how this session spells and reads values.
func (s *Session) TextOptions() text.Options {
	options := s.TextOptionsFor(nil)
	options.Objects = s.newView(context.Background()).catalog
	return options
}

// TextOptionsFor is TextOptions for some types, most of which need no view of the catalog.
func (s *Session) TextOptionsFor(types []*vector.Type) text.Options {
	if slices.ContainsFunc(types, func(t *vector.Type) bool { return t.IsObjectName() || t.IsNested() }) {
		return s.TextOptions()
	}
	return text.Options{Zone: s.settings.Zone(), Now: time.Now(), Style: s.settings.Style()}
}
