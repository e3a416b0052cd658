package datetime

import (
	"math"
	"time"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Spark's functions take a date, a timestamp or text for one another, so these
// have parameters of any type and cast them.

func asTimestamp(b *define.Builder, e expr.Expr) expr.Expr {
	if e.Type().Kind == vector.TimestampTZ {
		return e
	}
	return b.Cast(e, define.Timestamp)
}

func defineSparkParts(s *define.Set) {
	for _, f := range []struct {
		name, field string
		shift       int32
		doc         string
	}{
		{"year", "year", 0, "The year."}, {"quarter", "quarter", 0, "The quarter."}, {"month", "month", 0, "The month."},
		{"day", "day", 0, "The day of the month."}, {"dayofmonth", "day", 0, "The same as `day`."},
		{"dayofyear", "doy", 0, "The day of the year."}, {"weekofyear", "week", 0, "The ISO week."},
		{"dayofweek", "dow", 1, "The day of the week, from 1 for Sunday."}, {"weekday", "isodow", -1, "The day of the week, from 0 for Monday."},
		{"hour", "hour", 0, "The hour."}, {"minute", "minute", 0, "The minute."}, {"second", "second", 0, "The whole seconds."},
	} {
		s.Func(f.name, expr.AnyType).Means(define.Int, func(b *define.Builder, args []expr.Expr) expr.Expr {
			source := args[0]
			unit := calendar.UnitNamed(f.field)
			if kind := source.Type().Kind; kind == vector.String || kind == vector.Date && unit != calendar.NoUnit && unit < calendar.Days {
				source = asTimestamp(b, source)
			}
			part := b.Call("extract", define.String(f.field), source)
			if unit == calendar.Seconds {
				part = b.Call("trunc", part)
			} else if f.shift != 0 {
				part = b.Call("+", part, define.Integer(f.shift))
			}
			return b.Cast(part, define.Int)
		}).Doc(f.doc).
			Spark(
				spark.Reads("moment"),
				spark.Emulates("text", spark.OfParsed(vector.DateType)).For("year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear"),
				spark.Emulates("text", spark.OfParsed(vector.TimestampTZType)).For("hour minute second"),
				spark.Writes("moment", spark.SameCall).For("year month day hour"),
			)
	}
}

func defineSparkArithmetic(s *define.Set) {
	d, anything := define.Date, expr.AnyType
	onDate := func(op string) func(*define.Builder, []expr.Expr) expr.Expr {
		return func(b *define.Builder, args []expr.Expr) expr.Expr { return b.Call(op, b.Cast(args[0], d), args[1]) }
	}
	s.Func("date_add", anything, define.Bigint).Means(d, onDate("+")).Also("dateadd").Doc("Adds days.").Example("date_add('2024-02-28', 2)").
		Spark(spark.Reads("moment int").For("date_add dateadd"))
	s.Func("date_sub", anything, define.Bigint).Means(d, onDate("-")).Doc("Subtracts days.").Spark(spark.Reads("moment int"))
	s.Func("datediff", anything, anything).Means(define.Int, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("-", b.Cast(args[0], d), b.Cast(args[1], d))
	}).Also("date_diff").Doc("The days from the second date to the first.").
		Example("datediff('2024-03-01', '2024-02-01')").Spark(spark.Reads("moment moment").For("datediff date_diff"))
	s.Func("add_months", anything, define.Int).Means(d, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Cast(b.Call("+", b.Cast(args[0], d), b.Call("make_interval", define.Integer(0), args[1])), d)
	}).Doc("Adds months.").Example("add_months('2024-01-31', 1)").Spark(spark.Reads("moment int"))
	s.Func("trunc", anything, define.Text).Means(d, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Cast(b.Call("date_trunc", args[1], asTimestamp(b, args[0])), d)
	}).Doc("The first day of a date's year, quarter, month or week.").Spark(spark.Reads("moment months"))
	s.Func("last_day", anything).Returns(d, define.Try1(lastDay)).Builds(func(b *define.Builder, call *expr.Call) expr.Expr {
		if call.Args[0].Type().Kind != vector.Date {
			call.Args[0] = b.Cast(asTimestamp(b, call.Args[0]), d)
		}
		return call
	}).Doc("The last day of a date's month.").
		Example("last_day('2024-02-10')").Spark(spark.Reads("moment"), spark.Emulates("text", spark.OfParsed(vector.DateType)))
	s.Func("next_day", d, define.Text).Returns(d, define.Try2(nextDay)).Doc("The first later date that falls on the weekday named.").
		Example("next_day('2024-03-15', 'Monday')").Spark(spark.Reads("date weekday"))
	s.Func("months_between", define.Timestamp, define.Timestamp).Returns(define.Double, define.Pure2(monthsBetween)).
		Infallible().Doc("The months from the second point to the first, a fraction being of 31 days.").Spark(spark.Reads("moment moment"))
	s.Func("months_between", anything, anything).Means(define.Double, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("months_between", b.Cast(args[0], define.Timestamp), b.Cast(args[1], define.Timestamp))
	})
	s.Func("to_date", anything).Means(d, define.CastTo(d)).Doc("A cast to date.").
		Spark(spark.Emulates("moment; text", spark.CastTo(d)), spark.Emulates("written reading", spark.ParseTo(d)))
	s.Func("to_timestamp", define.Text).Means(define.Instant, define.CastTo(define.Instant)).
		Spark(spark.Emulates("moment; text", spark.CastTo(define.Instant)), spark.Emulates("written reading", spark.ParseTo(define.Instant)))
	for _, f := range []struct {
		name, doc string
		convert   func(int64, *time.Location) int64
	}{
		{"from_utc_timestamp", "What a zone's clocks show when UTC's show the timestamp. `+02:00` is east.", calendar.ToWall},
		{"to_utc_timestamp", "What UTC's clocks show when a zone's show the timestamp.", calendar.FromJavaWall},
	} {
		shift := func(_ *define.Row, t int64, zone *time.Location) int64 { return f.convert(t, zone) }
		s.Func(f.name, define.Timestamp, define.Text).Returns(define.Timestamp, define.With(calendar.LoadJavaZone, shift)).Doc(f.doc).
			Spark(spark.Reads("timestamp zone"))
		s.Func(f.name, anything, define.Text).Means(define.Timestamp, func(b *define.Builder, args []expr.Expr) expr.Expr {
			return b.Call(f.name, b.Cast(args[0], define.Timestamp), args[1])
		})
	}
}

func lastDay(date int32) (int32, error) {
	day := calendar.DateOf(int64(date))
	return addDays(date, int64(day.MonthLength()-day.Day))
}

func nextDay(date int32, name string) (int32, error) {
	weekday := calendar.WeekdayNamed(name)
	if len(name) == 2 {
		for _, third := range "nedutsi" {
			weekday = max(weekday, calendar.WeekdayNamed(name+string(third)))
		}
	}
	if weekday < 0 {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "%q is not a day of the week", name)
	}
	return addDays(date, calendar.FloorMod(int64(weekday-calendar.Weekday(int64(date))-1), 7)+1)
}

func monthsBetween(to, from int64) float64 {
	toDay, toTime := calendar.Split(to)
	fromDay, fromTime := calendar.Split(from)
	end, start := calendar.DateOf(toDay), calendar.DateOf(fromDay)
	months := float64(12*(end.Year-start.Year) + end.Month - start.Month)
	if end.Day == start.Day || end.Day == end.MonthLength() && start.Day == start.MonthLength() {
		return months
	}
	rest := int64(end.Day-start.Day)*calendar.Day + (toTime/calendar.Second-fromTime/calendar.Second)*calendar.Second
	return math.Round((months+float64(rest)/float64(31*calendar.Day))*1e8) / 1e8
}

func defineSparkEpochs(s *define.Set) {
	for _, f := range []struct {
		suffix string
		unit   int64
	}{{"seconds", calendar.Second}, {"millis", calendar.Millisecond}, {"micros", 1}} {
		s.Func("unix_"+f.suffix, define.Instant).Returns(define.Bigint, define.Pure1(func(t int64) int64 { return calendar.FloorDiv(t, f.unit) })).
			Infallible().Monotonic().Doc("The whole " + f.suffix + " since 1970.").Spark(spark.Reads("instant"))
		s.Func("timestamp_"+f.suffix, define.Bigint).Returns(define.Instant, define.Try1(func(n int64) (int64, error) {
			perDay := calendar.Day / f.unit
			return calendar.Join(n/perDay, n%perDay*f.unit)
		})).Monotonic().Doc("The instant that many " + f.suffix + " after 1970.").Spark(spark.Reads("integer"))
	}
	s.Func("unix_date", define.Date).Returns(define.Int, define.Pure1(func(date int32) int32 { return date })).
		Infallible().Monotonic().Doc("The days since 1970.").Spark(spark.Reads("date"))
	s.Func("date_from_unix_date", define.Bigint).Returns(define.Date, define.Try1(calendar.CheckedDate)).
		Monotonic().Doc("The date that many days after 1970.").Spark(spark.Reads("int"))
	s.Func("unix_timestamp").Means(define.Bigint, func(b *define.Builder, _ []expr.Expr) expr.Expr {
		return b.Call("unix_seconds", b.Call("now"))
	}).Doc("The whole seconds from 1970 to a point, or to the start of the transaction.")
	s.Func("unix_timestamp", expr.AnyType).Means(define.Bigint, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("unix_seconds", b.Cast(args[0], define.Instant))
	}).Also("to_unix_timestamp").Spark(spark.Emulates("date; timestamp", spark.WholeSeconds).For("unix_timestamp to_unix_timestamp"))
	s.Func("from_unixtime", define.Bigint, define.Text).Means(define.Text, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("date_format", b.Call("timestamp_seconds", args[0]), args[1])
	}).Defaults(vector.StringValue("yyyy-MM-dd HH:mm:ss")).Doc("`date_format` of the instant that many seconds after 1970.").Example("from_unixtime(86400)").
		Spark(spark.Reads("integer pattern?"))
}
