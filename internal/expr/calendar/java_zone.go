package calendar

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// javaShortZones are the abbreviations that Java takes for regions.
var javaShortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "CET": "Europe/Brussels", "MET": "Europe/Brussels", "EET": "Europe/Athens", "WET": "Europe/Lisbon",
	"ECT": "Europe/Paris", //nolint:misspell // It is a zone.
}

// LoadJavaZone finds a zone as Spark does: UTC+3 lies east of Greenwich, and PST keeps summer time.
func LoadJavaZone(name string) (*time.Location, error) {
	if east, ok := parseOffset(strings.TrimLeft(name, "GMTUC")); ok {
		return time.FixedZone(name, east), nil
	}
	clocks, err := LoadClocks(cmp.Or(javaShortZones[name], name))
	return clocks.Zone, err
}

// parseOffset reads [+-]HH[:MM[:SS]] or [+-]HHMM as seconds.
func parseOffset(s string) (seconds int, ok bool) {
	sign := 1
	if s != "" && (s[0] == '+' || s[0] == '-') {
		sign = signOf(s[0])
		s = s[1:]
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

// FromJavaWall is FromWall, but takes the first instant of a time that the clocks repeat.
func FromJavaWall(wall int64, zone *time.Location) int64 {
	if IsInfinite(wall) {
		return wall
	}
	if before := Offset(wall-Day, zone); Offset(wall-before, zone) == before {
		return wall - before
	}
	return FromWall(wall, zone)
}
