package calendar

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // the binary must know the zones on a host that has none

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// LoadZone finds a zone by its IANA name in any case, or reads a POSIX one such as UTC+3, which lies west of Greenwich.
func LoadZone(name string) (*time.Location, error) {
	upper := strings.ToUpper(name)
	if upper == "UTC" {
		return time.UTC, nil
	}
	if name != "" && upper != "LOCAL" {
		for _, spelling := range []string{name, zoneSpelling(name), upper} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				return zone, nil
			}
		}
	}
	if zone, ok := loadPOSIXZone(upper); ok {
		return zone, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, "time zone %q not recognized", name)
}

// LoadISOClocks is LoadClocks, but reads a bare offset such as +02:00 as east of Greenwich.
func LoadISOClocks(name string) (Clocks, error) {
	offset, err := parseDisplacement(name)
	switch {
	case err == nil:
		return Clocks{Zone: time.FixedZone(name, int(offset/Second))}, nil
	case errors.Is(err, errDisplacement):
		return Clocks{}, sqlerr.New(sqlerr.InvalidParameterValue, "numeric time zone %q out of range", name)
	case isDigit(firstOf(name)):
		return Clocks{}, sqlerr.New(sqlerr.InvalidParameterValue, "numeric time zone %q must start with a sign", name)
	}
	return LoadClocks(name)
}

var zoneSpellings = strings.NewReplacer("Us/", "US/", "Utc", "UTC", "Gmt", "GMT", "_Of_", "_of_", "_Es_", "_es_", "-Au-", "-au-")

// zoneSpelling capitalizes a name as the IANA database does.
func zoneSpelling(name string) string {
	spelled := []byte(strings.ToLower(name))
	for i, c := range spelled {
		if isLetter(c) && (i == 0 || !isLetter(spelled[i-1])) {
			spelled[i] = c &^ 0x20
		}
	}
	return zoneSpellings.Replace(string(spelled))
}

// IsUTC reports whether wall clocks in the zone need no conversion.
func IsUTC(zone *time.Location) bool { return zone == nil || zone == time.UTC }

// Offset is how many microseconds the zone's clocks are ahead of UTC at an instant.
func Offset(instant int64, zone *time.Location) int64 {
	if IsUTC(zone) || IsInfinite(instant) {
		return 0
	}
	_, seconds := ZoneAt(instant, zone)
	return int64(seconds) * Second
}

// ZoneAt returns the abbreviation and the seconds east of UTC that a zone has at an instant.
func ZoneAt(instant int64, zone *time.Location) (abbreviation string, seconds int) {
	if instant < 0 && isAllRule(zone) {
		// Package time applies a rule a day late before 1970. The calendar repeats with each era.
		instant = FloorMod(instant, daysPerEra*Day)
	}
	return time.UnixMicro(instant).In(zone).Zone()
}

// isAllRule reports whether a zone's clocks have always been changing, as only those of a POSIX zone have.
func isAllRule(zone *time.Location) bool {
	start, _ := time.UnixMicro(minDay * Day).In(zone).ZoneBounds()
	return !start.IsZero()
}

// ToWall returns what the zone's clocks show at an instant.
func ToWall(instant int64, zone *time.Location) int64 { return instant + Offset(instant, zone) }

// FromWall returns the instant at which the zone's clocks show a time. A time that
// they skip has the offset before the change, and one that they repeat the offset after.
func FromWall(wall int64, zone *time.Location) int64 {
	if IsUTC(zone) || IsInfinite(wall) {
		return wall
	}
	before, after := Offset(wall-Day, zone), Offset(wall+Day, zone)
	if before == after || Offset(wall-after, zone) == after {
		return wall - after
	}
	return wall - before
}
