package text

import (
	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/vector"
)

// Offset is that of every time with time zone: the zone's, at present.
func (o Options) Offset() int64 { return calendar.Offset(o.Now.UnixMicro(), o.Zone) }

func timeFormatter(t *vector.Type, options Options) Formatter {
	if !t.IsZonedTime() {
		return formatterOf(calendar.AppendTime)
	}
	offset := options.Offset()
	return formatterOf(func(dst []byte, micros int64) []byte {
		return calendar.SQL.AppendOffset(calendar.AppendTime(dst, micros), offset)
	})
}
