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

func TestShortWayThroughTimesAgreesWithTheLongOne(t *testing.T) {
	reader := &Reader{Zone: time.FixedZone("", 3600)}
	for _, date := range []string{"", "2024-02-29 ", "2023-02-29 ", "2024-02-29T", "0000-01-01 ", "2024-03-31  "} {
		for _, clock := range []string{"", "00:00:00", "23:59:59", "23:59:60", "24:00:00", "12:60:00", "1:02:03", "12:34"} {
			for _, end := range []string{"", ".", ".5", ".9999996", ".0000005", "Z", "+02", " pm", ".1 x"} {
				s := date + clock + end
				got, gotErr := reader.read(s, true)
				want, wantErr := reader.decode(s, true)
				same := got.micros == want.micros && got.offset == want.offset && got.clocks.Zone == want.clocks.Zone
				if (gotErr == nil) != (wantErr == nil) || gotErr == nil && !same {
					t.Errorf("%q is read as %v, %v; want %v, %v", s, got, gotErr, want, wantErr)
				}
			}
		}
	}
}

func TestTimestampsAreWrittenAsTheStandardLibraryDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wall := rapid.Int64Range(Date{1, 1, 1}.Days()*Day, maxTimestampDay*Day).Draw(t, "wall")
		wall -= FloorMod(wall, rapid.SampledFrom([]int64{1, 10, 100, 1000, 10_000, 100_000, Second}).Draw(t, "step"))
		want := time.UnixMicro(wall).UTC().Format("x2006-01-02 15:04:05.999999")
		if got := string(SQL.AppendTimestamp([]byte("x"), wall)); got != want {
			t.Fatalf("%s is written %s", want, got)
		}
	})
}
