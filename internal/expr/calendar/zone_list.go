package calendar

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"time"
)

// zoneNames repeats those of package time/tzdata, which cannot list them.
//
//go:embed zone_names.txt
var zoneNames string

// ZoneState is how the clocks of a zone, or of an abbreviation, are set at an instant.
type ZoneState struct {
	Name, Abbreviation string
	// Offset is in microseconds east of UTC.
	Offset int64
	Summer bool
}

// Zones lists the zones of the IANA database.
func Zones(now time.Time) []ZoneState {
	var all []ZoneState
	for name := range strings.FieldsSeq(zoneNames) {
		if zone, err := time.LoadLocation(name); err == nil {
			abbreviation, seconds := now.In(zone).Zone()
			all = append(all, ZoneState{name, abbreviation, int64(seconds) * Second, now.In(zone).IsDST()})
		}
	}
	return all
}

// Abbreviations lists those that a time's text may hold.
func Abbreviations(now time.Time) []ZoneState {
	var all []ZoneState
	for _, name := range slices.Sorted(maps.Keys(abbreviations())) {
		if clocks, err := LoadClocks(name); err == nil {
			all = append(all, ZoneState{name, name, clocks.offset(now.UnixMicro()), abbreviations()[name].summer || clocks.meansSummer(now)})
		}
	}
	return all
}

// meansSummer reports whether a region's abbreviation stood for summer time when it was last in use.
func (c Clocks) meansSummer(now time.Time) (summer bool) {
	for _, m := range c.meanings {
		if m.since <= now.UnixMicro() {
			summer = time.UnixMicro(m.since).In(c.Zone).IsDST()
		}
	}
	return summer
}
