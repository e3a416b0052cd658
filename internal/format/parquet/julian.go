package parquet

import (
	"time"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Spark 2, and later ones in LEGACY mode, store the day that the Julian calendar
// calls by a date before October 1582. Readers keep the date's name, not the day.

const (
	firstGregorianDay = -141_427
	// Before 1900, such a writer also ignores a zone's local mean time.
	firstExactMicros = -2_208_988_800_000_000
)

// markJulian notes on the leaves of a legacy writer's file the zone that it wrote in.
func markJulian(meta *metadata.FileMetaData, leaves []*node) {
	notes := map[string]string{}
	for _, note := range meta.FileMetaData.KeyValueMetadata {
		notes[note.Key] = note.GetValue()
	}
	version, bySpark := notes["org.apache.spark.version"]
	_, legacyDates := notes["org.apache.spark.legacyDateTime"]
	_, legacyInt96 := notes["org.apache.spark.legacyINT96"]
	for _, leaf := range leaves {
		if leaf.stored == storedInt96 {
			leaf.julian = bySpark && (legacyInt96 || version < "3.1")
		} else if leaf.meaning == meansDate || leaf.meaning == meansTimestamp && leaf.utc {
			leaf.julian = bySpark && (legacyDates || version < "3")
		}
		leaf.writerZone = notes["org.apache.spark.timeZone"]
	}
}

// gregorianDay returns the day whose proleptic Gregorian name is the Julian name of another.
func gregorianDay(day int64) int64 {
	if day >= firstGregorianDay {
		return day
	}
	// The Julian calendar repeats every four years, and agrees with ours from March 1900 to February 2100.
	const cycleDays, julianMarch1900 = 1461, -25_495
	cycles := (julianMarch1900 - day + cycleDays - 1) / cycleDays
	year, month, date := time.Unix((day+cycles*cycleDays-13)*86400, 0).UTC().Date()
	return time.Date(year-4*int(cycles), month, date, 0, 0, 0, 0, time.UTC).Unix() / 86400
}

var fromJulianDates = mapping(func(day int32) int32 { return int32(gregorianDay(int64(day))) })

func fromJulianTimestamps(zoneName string) kernel {
	return func(dst, src *vector.Vector) error {
		var zone *time.Location
		out := vector.Values[int64](dst)
		for i, micros := range vector.Values[int64](src) {
			out[i] = micros
			if micros >= firstExactMicros {
				continue
			}
			if zone == nil {
				var err error
				if zone, err = time.LoadLocation(zoneName); err != nil {
					return sqlerr.Unsupported("a timestamp before 1900 that Spark wrote in LEGACY mode in time zone %q", zoneName)
				}
			}
			out[i] = gregorianInstant(micros, zone)
		}
		return nil
	}
}

func gregorianInstant(micros int64, zone *time.Location) int64 {
	// The writer used the zone's present standard time, which is the lower of its offsets.
	_, winter := time.Date(2025, time.January, 1, 0, 0, 0, 0, zone).Zone()
	_, summer := time.Date(2025, time.July, 1, 0, 0, 0, 0, zone).Zone()
	wall := time.UnixMicro(micros).UTC().Add(time.Duration(min(winter, summer)) * time.Second)
	day := wall.Truncate(24*time.Hour).Unix() / 86400
	return time.Date(1970, time.January, 1+int(gregorianDay(day)), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone).UnixMicro()
}

// rebased adds the step that a Julian leaf needs after those that give it its natural type.
func (n *node) rebased(natural *vector.Type, steps conversion) conversion {
	switch {
	case !n.julian:
		return steps
	case natural.Kind == vector.Date:
		return steps.then(natural, fromJulianDates)
	case isTimestamp(natural):
		return steps.then(natural, fromJulianTimestamps(n.writerZone))
	}
	return steps
}

// disorders reports whether rebasing may have moved values out of bounds that start at least.
func (n *node) disorders(least vector.Value) bool {
	return n.julian && isTimestamp(least.Type) && least.Int < firstExactMicros+microsPerDay
}
