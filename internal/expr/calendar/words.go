package calendar

import (
	"slices"
	"strings"
	"time"
)

// MonthNamed returns the month with that English name or abbreviation, or 0.
func MonthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

// WeekdayNamed returns the weekday with that English name or abbreviation, or -1.
func WeekdayNamed(word string) int {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return int(day)
		}
	}
	return -1
}

var longAbbreviations = []string{"sept", "tues", "weds", "thur", "thurs"}

func abbreviates(word, name string) bool {
	if len(word) < 3 || !strings.EqualFold(word[:3], name[:3]) {
		return false
	}
	return len(word) == 3 || strings.EqualFold(word, name) || slices.Contains(longAbbreviations, strings.ToLower(word))
}

// keywords are the words, beside months and weekdays, that a digit may follow without making them a zone's name.
var keywords = strings.Fields("t j jd julian d h m mm s y ad bc am pm at on dst allballs epoch infinity now today tomorrow yesterday")

func isKeyword(word string) bool {
	return slices.Contains(keywords, strings.ToLower(word)) || MonthNamed(word) > 0 || WeekdayNamed(word) >= 0
}
