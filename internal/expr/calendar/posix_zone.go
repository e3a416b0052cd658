package calendar

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

// posixZone matches a name and an offset west of UTC, then those of summer time and the days of the changes.
var posixZone = sync.OnceValue(func() *regexp.Regexp {
	const (
		name    = `<[^<>]*>|[A-Z]`
		offset  = `[+-]?0*(?:16[0-7]|1[0-5]\d|\d?\d)(?::[0-5]?\d){0,2}`
		upTo365 = `36[0-5]|3[0-5]\d|[12]\d\d|[1-9]\d?`
		change  = `,(?:M(?:1[0-2]|0?[1-9])\.[1-5]\.[0-6]|J?(?:` + upTo365 + `)|0)(?:/` + offset + `)?`
	)
	return regexp.MustCompile(`^(` + name + `*)(` + offset + `)(?:(` + name + `+)(` + offset + `)?(` + change + change + `)?)?$`)
})

// usualChanges apply to a summer time that gives none.
const usualChanges = ",M3.2.0,M11.1.0"

// loadPOSIXZone reads UTC+3 or CET-1CEST,M3.5.0,M10.5.0/3, in upper case.
func loadPOSIXZone(spec string) (*time.Location, bool) {
	parts := posixZone().FindStringSubmatch(spec)
	if parts == nil {
		return nil, false
	}
	standard := strings.Trim(parts[1], "<>")
	offset := parts[2]
	summer := parts[3]
	summerOffset := parts[4]
	changes := parts[5]
	rule := "<" + standard + ">" + offset
	if summer != "" {
		rule += "<" + strings.Trim(summer, "<>") + ">" + summerOffset + cmp.Or(changes, usualChanges)
	}
	zone, err := time.LoadLocationFromTZData(spec, zoneFile(rule))
	return zone, err == nil
}

// zoneFile is a TZif file that has nothing but a rule, which is the only way to hand one to package time.
func zoneFile(rule string) []byte {
	const reservedBytes, typeBytes = 15, 6
	block := append([]byte("TZif2"), make([]byte, reservedBytes)...)
	// It counts one type of local time, and one byte of names.
	for _, count := range []uint32{0, 0, 0, 0, 1, 1} {
		block = binary.BigEndian.AppendUint32(block, count)
	}
	block = append(block, make([]byte, typeBytes+1)...)
	return fmt.Appendf(nil, "%s%s\n%s\n", block, block, rule)
}

// ZoneEastBy names the zone whose clocks are always that many seconds ahead of UTC.
func ZoneEastBy(seconds int) string {
	east := string(SQL.AppendOffset(nil, int64(seconds)*Second))
	west := "-"
	if seconds < 0 {
		west = "+"
	}
	return "<" + east + ">" + west + east[1:]
}
