package calendar

import (
	"cmp"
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
	return LoadZone(cmp.Or(javaShortZones[name], name))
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
