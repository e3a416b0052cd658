package datetime

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func defineSparkUnits(s *define.Set) {
	forTimestamps(func(t *vector.Type) *define.Definition {
		return s.Func("timestampadd", define.Text, define.Int, t).Returns(t, withUnit(addUnits)).
			Doc("Adds a number of units, as in `timestampadd(DAY, 7, at)`.").Spark(spark.Reads("step int timestamp")).Traits(expr.TakesUnit)
	})
	s.Func("timestampadd", define.Text, define.Int, define.Date).Means(define.Timestamp, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("timestampadd", args[0], args[1], asTimestamp(b, args[2]))
	})
	for _, name := range []string{"dateadd", "date_add"} {
		s.Func(name, define.Text, define.Int, expr.AnyType).Means(define.Timestamp, func(b *define.Builder, args []expr.Expr) expr.Expr {
			return b.Call("timestampadd", args[0], args[1], asTimestamp(b, args[2]))
		}).Doc("With a unit first, `timestampadd`.").Traits(expr.TakesUnit)
	}
	s.Func("timestampdiff", define.Text, define.Timestamp, define.Timestamp).Returns(define.Bigint, withUnit(unitsBetween)).
		Doc("The whole units from the first point to the second, on the session's clocks.").
		Example("timestampdiff(HOUR, '2024-03-15', '2024-03-17')").Spark(spark.Reads("step timestamp timestamp")).Traits(expr.TakesUnit)
	onClocks := func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("timestampdiff", args[0], b.Cast(args[1], define.Timestamp), b.Cast(args[2], define.Timestamp))
	}
	s.Func("timestampdiff", define.Text, expr.AnyType, expr.AnyType).Means(define.Bigint, onClocks)
	for _, name := range []string{"datediff", "date_diff"} {
		s.Func(name, define.Text, expr.AnyType, expr.AnyType).Means(define.Bigint, onClocks).Doc("With a unit first, `timestampdiff`.").
			Traits(expr.TakesUnit)
	}
}

// withUnit adapts a function of the unit that the first argument names, and of two more arguments.
func withUnit[A int32 | int64](f func(*define.Row, calendar.Unit, A, int64) int64) expr.KernelMaker {
	return define.PerCall(func(*expr.Env, *expr.Call) expr.KernelMaker {
		units := define.Memo[calendar.Unit]{Compile: unitNamed}
		return define.Of3(func(r *define.Row, name string, a A, timestamp int64) int64 {
			if unit, ok := units.Get(r, name); ok {
				return f(r, unit, a, timestamp)
			}
			return 0
		})
	})
}

func addUnits(r *define.Row, unit calendar.Unit, count int32, timestamp int64) int64 {
	n := int64(count)
	length := unit.Micros()
	step, err := calendar.NewInterval(n*unit.Months(), n*(length/calendar.Day), vector.Int128From(n*(length%calendar.Day)))
	if r.Check(err) {
		timestamp, err = calendar.AddInterval(timestamp, step, zoneOf(r, 2))
		r.Check(err)
	}
	return timestamp
}

func unitsBetween(r *define.Row, unit calendar.Unit, from, to int64) int64 {
	switch {
	case calendar.IsInfinite(from) || calendar.IsInfinite(to) || (to-from < 0) != (to < from):
		r.Fail(sqlerr.DatetimeFieldOverflow, "the timestamps are too far apart")
	case unit.Months() == 0:
		return (to - from) / unit.Micros()
	default:
		return wholeMonths(from, to) / unit.Months()
	}
	return 0
}

// wholeMonths counts a month once the day and the time of the start have come again.
func wholeMonths(from, to int64) int64 {
	fromDay, fromTime := calendar.Split(from)
	toDay, toTime := calendar.Split(to)
	if toDay > fromDay && toTime < fromTime {
		toDay--
	} else if toDay < fromDay && toTime > fromTime {
		toDay++
	}
	const slots = 32
	start, end := calendar.DateOf(fromDay), calendar.DateOf(toDay)
	return int64((12*(end.Year-start.Year)+end.Month-start.Month)*slots+end.Day-start.Day) / slots
}
