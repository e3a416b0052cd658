package datetime

import (
	"time"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func defineTruncation(s *define.Set) {
	forTimestamps(func(t *vector.Type) *define.Definition {
		s.Func("date_bin", define.Interval, t, t).Returns(t, define.Shortcut(binNear).Or(define.Of3(bin))).Doc("The start of a point's bin, among those of one length from an origin.").
			Example("date_bin('15 minutes', TIMESTAMP '2024-03-15 10:38', TIMESTAMP '2024-01-01')")
		return s.Func("date_trunc", define.Text, t).Returns(t, define.PerCall(truncating)).Bind(bindTruncation).
			Doc("Drops what is smaller than a unit, on the clocks of the session's zone or the one given.").
			Example("date_trunc('month', TIMESTAMP '2024-03-15 10:38')").Spark(spark.Reads("period moment"), spark.Writes("unit moment", spark.TypedCall))
	})
	s.Func("date_trunc", define.Text, define.Interval).Returns(define.Interval, byUnit(truncateInterval))
	s.Func("date_trunc", define.Text, define.Instant, define.Text).Returns(define.Instant, inZone(2, func(r *define.Row, clocks calendar.Clocks) int64 {
		unit, err := unitNamed(define.Arg[string](r, 0))
		if !r.Check(err) {
			return 0
		}
		return truncate(r, unit, define.Arg[int64](r, 1), clocks.Zone)
	}))
}

func bindTruncation(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	_, define.Refine(call).Monotonic = define.ConstantArg(call.Args[0])
	return call, nil
}

// truncating needs only a remainder for a constant unit of up to a day in UTC.
func truncating(env *expr.Env, call *expr.Call) expr.KernelMaker {
	zone := callZone(env, call, 1)
	name, _ := define.ConstantArg(call.Args[0])
	unit := calendar.UnitNamed(name.Text)
	general := define.Of2(func(r *define.Row, _ string, timestamp int64) int64 { return truncate(r, unit, timestamp, zone) })
	switch {
	case unit == calendar.NoUnit:
		return byUnit(func(r *define.Row, unit calendar.Unit, timestamp int64) int64 {
			return truncate(r, unit, timestamp, zone)
		})
	case !calendar.IsUTC(zone):
		return general
	case unit > calendar.Days:
		return truncatingDays(unit).Or(general)
	default:
		return define.Plain(func(out *vector.Vector, args []*vector.Vector) error {
			floorTo(unit.Micros(), vector.Values[int64](out), vector.Values[int64](args[1]))
			return nil
		})
	}
}

// floorTo divides only when a timestamp leaves the bin of the one before, as those of a log seldom do.
func floorTo(length int64, results, timestamps []int64) {
	var start int64
	for i, timestamp := range timestamps {
		if calendar.IsInfinite(timestamp) {
			results[i] = timestamp
			continue
		}
		if uint64(timestamp-start) >= uint64(length) {
			start = timestamp - calendar.FloorMod(timestamp, length)
		}
		results[i] = start
	}
}

func byUnit[T int64 | interval](f func(*define.Row, calendar.Unit, T) T) expr.KernelMaker {
	return define.PerCall(func(*expr.Env, *expr.Call) expr.KernelMaker {
		units := define.Memo[calendar.Unit]{Compile: unitNamed}
		return define.Of2(func(r *define.Row, name string, value T) T {
			if unit, ok := units.Get(r, name); ok {
				return f(r, unit, value)
			}
			return value
		})
	})
}

func truncate(r *define.Row, unit calendar.Unit, timestamp int64, zone *time.Location) int64 {
	if calendar.IsInfinite(timestamp) {
		return timestamp
	}
	days, micros := calendar.Split(calendar.ToWall(timestamp, zone))
	if unit < calendar.Days {
		return timestamp - micros%unit.Micros()
	}
	wall, err := calendar.Join(firstDay(days, unit), 0)
	r.Check(err)
	return calendar.FromWall(wall, zone)
}

// firstDay is the start of a day's day, week or longer unit.
func firstDay(days int64, unit calendar.Unit) int64 {
	switch unit {
	case calendar.Days:
		return days
	case calendar.Weeks:
		return days - int64(calendar.ISOWeekday(days)-1)
	default:
		return startOf(calendar.DateOf(days), unit).Days()
	}
}

// startOf is the first day of a date's month or longer unit. Centuries and millennia begin in year 1.
func startOf(date calendar.Date, unit calendar.Unit) calendar.Date {
	months := int64(date.Year)*12 + int64(date.Month) - 1
	if unit >= calendar.Centuries {
		months -= 12
	}
	date.Day = 1
	return date.AddMonths(-calendar.FloorMod(months, unit.Months()))
}

func truncateInterval(r *define.Row, unit calendar.Unit, i interval) interval {
	if unit == calendar.Weeks {
		refuseUnit(r)
		return i
	}
	return calendar.TruncateInterval(i, unit)
}

func bin(r *define.Row, stride interval, timestamp, origin int64) int64 {
	switch length := stride.Span(); {
	case calendar.IsInfinite(timestamp):
	case calendar.IsInfinite(origin) || !length.IsInt64():
		r.Check(calendar.OutOfRange("origin or stride"))
	case stride.Months != 0:
		r.Fail(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case length.Sign() <= 0:
		r.Fail(sqlerr.DatetimeFieldOverflow, "stride must be greater than zero")
	default:
		n := int64(length.Lo)
		days, micros := calendar.Split(timestamp)
		start, err := calendar.Join(days, micros-calendar.FloorMod(calendar.FloorMod(timestamp, n)-calendar.FloorMod(origin, n), n))
		r.Check(err)
		return start
	}
	return timestamp
}
