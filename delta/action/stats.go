package action

import (
	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/internal/jsontext"
)

// NumRecords returns the rows in the data file, deleted ones included, if statistics say.
func (a *Add) NumRecords() (int64, bool) {
	return logjson.ParseCount(jsontext.Find(a.Stats, "numRecords"))
}

// LiveRows returns the rows that are not deleted, or -1 if statistics do not say.
func (a *Add) LiveRows() int64 {
	rows, known := a.NumRecords()
	if !known || rows < a.DeletionVector.Rows() {
		return -1
	}
	return rows - a.DeletionVector.Rows()
}

// StatsParts holds the JSON text of each member of a file's statistics.
type StatsParts struct {
	NumRecords, MinValues, MaxValues, NullCount, TightBounds string
	others                                                   logjson.Members
}

// SplitStats takes a file's statistics apart.
func SplitStats(stats string) (s StatsParts) {
	for key, value := range jsontext.Members(stats) {
		switch key {
		case "numRecords":
			s.NumRecords = value
		case "minValues":
			s.MinValues = value
		case "maxValues":
			s.MaxValues = value
		case "nullCount":
			s.NullCount = value
		case "tightBounds":
			s.TightBounds = value
		default:
			s.others = append(s.others, jsontext.Pair{Key: key, Value: value})
		}
	}
	return s
}

// Join is the inverse of SplitStats.
func (s StatsParts) Join() string {
	b := []byte{'{'}
	for _, member := range [...][2]string{
		{"numRecords", s.NumRecords}, {"minValues", s.MinValues}, {"maxValues", s.MaxValues},
		{"nullCount", s.NullCount}, {"tightBounds", s.TightBounds},
	} {
		if member[1] != "" {
			b = append(jsontext.AppendKey(b, member[0]), member[1]...)
		}
	}
	return string(s.others.CloseObject(b))
}
