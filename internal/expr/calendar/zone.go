package calendar

import (
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the binary must know the zones on a host that has none
	"unicode"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// abbreviationMinutes gives the offsets east of UTC that PostgreSQL's common abbreviations have.
var abbreviationMinutes = map[string]int{
	"UTC": 0, "GMT": 0, "Z": 0, "UT": 0, "ZULU": 0, "WET": 0, "BST": 60, "CET": 60, "MET": 60, "WAT": 60,
	"CEST": 120, "EET": 120, "SAST": 120, "IST": 120, "EEST": 180, "MSK": 180, "EAT": 180, "PKT": 300,
	"HKT": 480, "SGT": 480, "AWST": 480, "JST": 540, "KST": 540, "ACST": 570, "AEST": 600, "AEDT": 660,
	"NZST": 720, "NZDT": 780, "BRT": -180, "ADT": -180, "NST": -210, "AST": -240, "EDT": -240, "EST": -300,
	"CDT": -300, "CST": -360, "MDT": -360, "MST": -420, "PDT": -420, "PST": -480, "AKDT": -480, "AKST": -540,
	"HST": -600,
}

// LoadZone finds a zone by its IANA name in any case, by an abbreviation, or by
// a POSIX offset such as UTC+3, which lies west of Greenwich.
func LoadZone(name string) (*time.Location, error) {
	upper := strings.ToUpper(name)
	if minutes, ok := abbreviationMinutes[upper]; ok {
		return fixedZone(upper, minutes*60), nil
	}
	if west, ok := parseOffset(strings.TrimLeftFunc(name, unicode.IsLetter)); ok {
		return fixedZone(upper, -west), nil
	}
	if name != "" && upper != "LOCAL" {
		for _, spelling := range []string{name, zoneSpelling(name), upper} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				return zone, nil
			}
		}
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, "time zone %q not recognized", name)
}

func fixedZone(name string, seconds int) *time.Location {
	if name == "UTC" {
		return time.UTC
	}
	return time.FixedZone(name, seconds)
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

// parseOffset reads [+-]HH[:MM[:SS]] or [+-]HHMM as seconds.
func parseOffset(s string) (seconds int, ok bool) {
	sign := 1
	if s != "" && (s[0] == '+' || s[0] == '-') {
		sign, s = signOf(s[0]), s[1:]
	}
	if len(s) > 2 && len(s) <= 4 && !strings.Contains(s, ":") {
		s = s[:len(s)-2] + ":" + s[len(s)-2:]
	}
	unit, limit := 3600, 24
	for part := range strings.SplitSeq(s, ":") {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || unit == 0 || int(n) >= limit {
			return 0, false
		}
		seconds, unit, limit = seconds+int(n)*unit, unit/60, 60
	}
	return sign * seconds, true
}

func signOf(c byte) int {
	if c == '-' {
		return -1
	}
	return 1
}

// IsUTC reports whether wall clocks in the zone need no conversion.
func IsUTC(zone *time.Location) bool { return zone == nil || zone == time.UTC }

// Offset is how many microseconds the zone's clocks are ahead of UTC at an instant.
func Offset(instant int64, zone *time.Location) int64 {
	if IsUTC(zone) || IsInfinite(instant) {
		return 0
	}
	_, seconds := time.UnixMicro(instant).In(zone).Zone()
	return int64(seconds) * Second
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
