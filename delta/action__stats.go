package delta

import "github.com/deltasql/deltasql/internal/jsontext"

// NumRecords returns the rows in the data file, deleted ones included, if statistics say.
func (a *Add) NumRecords() (int64, bool) {
	return parseCount(jsontext.Find(a.Stats, "numRecords"))
}

// LiveRows returns the rows that are not deleted, or -1 if statistics do not say.
func (a *Add) LiveRows() int64 {
	rows, known := a.NumRecords()
	if !known || rows < a.DeletionVector.Rows() {
		return -1
	}
	return rows - a.DeletionVector.Rows()
}

// statsParts holds the JSON text of each member of a file's statistics.
type statsParts struct {
	numRecords, minValues, maxValues, nullCount, tightBounds string
	others                                                   members
}

// splitStats takes a file's statistics apart.
func splitStats(stats string) (s statsParts) {
	for key, value := range jsontext.Members(stats) {
		switch key {
		case "numRecords":
			s.numRecords = value
		case "minValues":
			s.minValues = value
		case "maxValues":
			s.maxValues = value
		case "nullCount":
			s.nullCount = value
		case "tightBounds":
			s.tightBounds = value
		default:
			s.others = append(s.others, jsontext.Pair{Key: key, Value: value})
		}
	}
	return s
}

// join is the inverse of SplitStats.
func (s statsParts) join() string {
	b := []byte{'{'}
	for _, member := range [...][2]string{
		{"numRecords", s.numRecords}, {"minValues", s.minValues}, {"maxValues", s.maxValues},
		{"nullCount", s.nullCount}, {"tightBounds", s.tightBounds},
	} {
		if member[1] != "" {
			b = append(jsontext.AppendKey(b, member[0]), member[1]...)
		}
	}
	return string(s.others.closeObject(b))
}
