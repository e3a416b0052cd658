package tabledef

// KeyColumns lists the columns by which rows are looked up: those of the indexes and of the foreign keys. Some may repeat.
func (p Properties) KeyColumns() (columns []string) {
	// A statement that needs the keys reports their damage.
	keys, _ := p.Keys()
	for _, index := range keys.Indexes {
		columns = append(columns, index.Columns()...)
	}
	for _, foreign := range keys.Foreign {
		columns = append(columns, foreign.Columns...)
	}
	return columns
}
