// Package lists has what the standard library's slices lacks.
package lists

// Map returns the result of a function for each item.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Pick returns the items at some indexes.
func Pick[T any](items []T, indexes []int) []T {
	return Map(indexes, func(i int) T { return items[i] })
}
