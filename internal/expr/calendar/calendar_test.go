package calendar

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestDatesAgreeWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		days := rapid.Int64Range(minDay, maxDay).Draw(t, "days")
		want := time.Unix(days*86400, 0).UTC()
		got := DateOf(days)
		wantYear, wantWeek := want.ISOWeek()
		year, week := ISOWeek(days)
		if got != (Date{want.Year(), int(want.Month()), want.Day()}) || got.Days() != days || year != wantYear || week != wantWeek {
			t.Fatalf("day %d is %v in week %d of %d, want %v", days, got, week, year, want)
		}
	})
}

func TestTextIsReadBack(t *testing.T) {
	zone, err := LoadZone("america/st_johns")
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		instant := rapid.Int64Range((minDay+1)*Day, maxTimestampDay*Day).Draw(t, "instant")
		written := string(Style(rapid.IntRange(0, 1).Draw(t, "style")).AppendInstant(nil, instant, zone))
		if back, err := new(Reader).Instant(written); err != nil || back != instant {
			t.Fatalf("%s is read as %d, %v; want %d", written, back, err, instant)
		}
		interval := vector.IntervalValue{Months: rapid.Int32().Draw(t, "months"), Days: rapid.Int32().Draw(t, "days"), Micros: rapid.Int64().Draw(t, "micros")}
		written = string(AppendInterval(nil, interval))
		if back, err := ParseInterval(written); err != nil || back != interval {
			t.Fatalf("%s is read as %v, %v; want %v", written, back, err, interval)
		}
	})
}

func TestOrderOfFields(t *testing.T) {
	for written, want := range map[string][3]string{
		"01/02/03":   {MDY: "2003-01-02", DMY: "2003-02-01", YMD: "2001-02-03"},
		"04 Feb 05":  {MDY: "2005-02-04", DMY: "2005-02-04", YMD: "2004-02-05"},
		"4 Feb 2005": {MDY: "2005-02-04", DMY: "2005-02-04", YMD: "2005-02-04"},
	} {
		for _, order := range []Order{MDY, DMY, YMD} {
			date, err := (&Reader{Order: order}).Date(written)
			if got := string(AppendDate(nil, date)); err != nil || got != want[order] {
				t.Errorf("%s in order %d is %s, %v; want %s", written, order, got, err, want[order])
			}
		}
		if varies := want[MDY] != want[YMD]; DependsOnSession(written, false) != varies {
			t.Errorf("DependsOnSession(%q) is not %t", written, varies)
		}
	}
}
