package scan

// maxLookupMorsels is how many files, and how many row groups, a scan may have left and count as a lookup.
const maxLookupMorsels = 4

// mayBeLookup reports whether a scan asks a few files for particular values or rows.
func (s *scan) mayBeLookup(files []int32) bool {
	return (s.node.Lookup || len(s.pruner.Probed()) > 0) && len(files) > 0 && len(files) <= maxLookupMorsels
}

// workersForLookup takes the steps that the first worker would take, to see whether a second could help.
func (q *queue) workersForLookup(most int) (int, error) {
	if err := q.openAhead(); err != nil {
		return 0, err
	}
	var morsels []morsel
	for _, file := range q.opening {
		if err := file.opened.wait(); err != nil {
			return 0, err
		}
		morsels = append(morsels, file.morsels...)
	}
	// Under a LIMIT, only the first morsel is sure to be needed.
	if len(q.files) > 0 || len(morsels) > maxLookupMorsels || len(morsels) > 1 && q.scan.mayStopEarly() {
		return most, nil
	}
	var rows int64
	for _, m := range morsels {
		if err := m.prepared.wait(); err != nil {
			return 0, err
		}
		for _, r := range m.ranges {
			rows += r.To - r.From
		}
		if rows > smallestPiece {
			return most, nil
		}
	}
	return 1, nil
}
