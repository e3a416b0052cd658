package settings

import (
	"errors"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/text"
)

const isoStyle = "ISO"

var dateOrders = map[string]calendar.Order{"ISO, MDY": calendar.MDY, "ISO, DMY": calendar.DMY, "ISO, YMD": calendar.YMD}

var dateOrderByWord = map[string]string{
	"mdy": "MDY", "us": "MDY", "noneuro": "MDY", "noneuropean": "MDY",
	"dmy": "DMY", "euro": "DMY", "european": "DMY",
	"ymd": "YMD",
}

// dateStyle returns isoStyle alone for a value that leaves the order as it is.
func dateStyle(value string) (string, error) {
	style := isoStyle
	for _, word := range SplitList(strings.ToLower(value)) {
		order, isOrder := dateOrderByWord[word]
		switch {
		case word == "iso":
		case !isOrder:
			return "", errors.New("only ISO is supported, with one of the orders MDY, DMY and YMD")
		case style != isoStyle && !strings.HasSuffix(style, order):
			return "", errors.New("it names two orders")
		default:
			style = isoStyle + ", " + order
		}
	}
	return style, nil
}

// DateOrder reads a value of DateStyle as it is shown. The empty one is MDY.
func DateOrder(style string) calendar.Order { return dateOrders[style] }

// intervalStyles are in the order of calendar's constants.
var intervalStyles = []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}

// Intervals reads a value of IntervalStyle. The empty one is postgres.
func Intervals(style string) calendar.IntervalStyle {
	return calendar.IntervalStyle(max(slices.Index(intervalStyles, style), 0))
}

// Style says how dates, intervals and floats are read and written.
func (s *Settings) Style() text.Style {
	extra := s.Int(ExtraFloatDigits)
	return text.Style{
		DateOrder: DateOrder(s.Text(DateStyle)), Intervals: Intervals(s.Text(IntervalStyle)), RoundsFloats: extra <= 0, FewerDigits: max(-extra, 0),
	}
}
