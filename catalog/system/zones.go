package system

import (
	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/vector"
)

func fillZoneNames(s *scan) error {
	s.addZones(calendar.Zones(s.request.Env.Now))
	return nil
}

func fillZoneAbbreviations(s *scan) error {
	s.addZones(calendar.Abbreviations(s.request.Env.Now))
	return nil
}

func (s *scan) addZones(zones []calendar.ZoneState) {
	for _, zone := range zones {
		s.add(row{
			"name": text(zone.Name), "abbrev": text(zone.Abbreviation), "is_dst": flag(zone.Summer),
			"utc_offset": vector.Value{Type: vector.IntervalType, Interval: vector.IntervalValue{Micros: zone.Offset}},
		})
	}
}
