package sql

// Spellings returns the parts as they were written, which is how columns and fields are named.
func (n Name) Spellings() []string {
	parts := make([]string, len(n))
	for i, part := range n {
		parts[i] = part.Text
	}
	return parts
}
