package files

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/files/fieldset"
	"github.com/deltasql/deltasql/internal/format/json"
	"github.com/deltasql/deltasql/internal/vector"
)

// json surveys the files for their keys, so that a column that none of them has
// gets its default.
func (l *loader) json(ctx context.Context) (*Loading, error) {
	s := newSurvey(&l.opener)
	s.sawKeys = l.noteNames
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	keys, respelled := l.leadingKeys(s.shape.Keys())
	matches, err := l.match(l.inputs[0], keys)
	if err != nil {
		return nil, err
	}
	if err := l.checkNestedKeys(s.shape); err != nil {
		return nil, err
	}
	source := &textSource{}
	var columns []string
	for i, column := range matches {
		if column < 0 {
			continue
		}
		format, _ := s.shape.Decide(keys[i])
		format.Type = l.target[column].Type
		source.fields = append(source.fields, vector.Field{Name: keys[i], Type: format.Type})
		source.formats = append(source.formats, format)
		columns = append(columns, l.target[column].Name)
	}
	source.otherKeys = json.OtherKeys{Ignore: l.options.ignoreExtraColumns, Match: func(key string) int {
		if !respelled[key] {
			return -1
		}
		return slices.Index(columns, l.target[l.matcher.Find(key)].Name)
	}}
	return l.text(source, columns)
}

// leadingKeys keeps one key for each column, and those that match none. The
// respelled ones stand in for it, in the objects that lack it.
func (l *loader) leadingKeys(all []string) (keys []string, respelled map[string]bool) {
	if len(all) == 0 {
		return fieldset.Names(l.target), nil
	}
	respelled = map[string]bool{}
	taken := make([]bool, len(l.target))
	for i, column := range l.pair(all) {
		// Beside the exact spelling, another is an extra key if there may be such.
		lostToExact := column < 0 && l.matcher.Find(all[i]) >= 0
		if column >= 0 && taken[column] || lostToExact && !l.options.ignoreExtraColumns {
			respelled[all[i]] = true
			continue
		}
		if column >= 0 {
			taken[column] = true
		}
		keys = append(keys, all[i])
	}
	return keys, respelled
}

func (l *loader) checkNestedKeys(shape *json.Shape) error {
	for _, key := range shape.Keys() {
		column := l.matcher.Find(key)
		if column < 0 {
			continue
		}
		if err := shape.CheckNested(key, l.target[column].Type, l.options.ignoreExtraColumns); err != nil {
			return l.inputs[0].failure(err)
		}
	}
	return nil
}
