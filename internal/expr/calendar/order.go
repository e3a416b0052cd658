package calendar

import "strings"

// Order says how to read a date that does not begin with a long year, as DateStyle does.
type Order uint8

// The orders.
const (
	MDY Order = iota
	DMY
	YMD
)

// DependsOnOrder reports whether the text may hold a date that the orders read differently.
func DependsOnOrder(s string) bool {
	start := strings.IndexAny(s, "0123456789")
	if start < 0 {
		return false
	}
	first, _ := cutNumber(s[start:])
	return first.digits <= 2 || strings.ContainsAny(s[:start], "{([")
}

// date arranges the numbers of a date as written. A month that was named is not among them.
func (o Order) date(n [3]number, namedMonth int) Date {
	yearFirst := n[0].digits > 2 || o == YMD && (namedMonth == 0 || n[1].digits <= 2)
	switch {
	case namedMonth != 0 && yearFirst:
		return Date{fullYear(n[0]), namedMonth, n[1].value}
	case namedMonth != 0:
		return Date{fullYear(n[1]), namedMonth, n[0].value}
	case yearFirst:
		return Date{fullYear(n[0]), n[1].value, n[2].value}
	case o == DMY:
		return Date{fullYear(n[2]), n[1].value, n[0].value}
	}
	return Date{fullYear(n[2]), n[0].value, n[1].value}
}
