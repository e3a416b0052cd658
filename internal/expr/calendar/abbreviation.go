package calendar

import (
	"strings"
	"sync"
	"time"
)

// abbreviation stands for an offset, or for a region if its offset has varied.
type abbreviation struct {
	minutes int
	summer  bool
	region  string
}

// These are the abbreviations that PostgreSQL knows by default, by their minutes east of UTC.
var (
	standardAbbreviations = map[int]string{
		-600: "HST TAHT", -570: "MART", -540: "AKST GAMT", -480: "PST", -420: "MST", -360: "CST GALT", -300: "ACT COT EST PET",
		-240: "AMT AST BOT", -210: "NFT NST", -180: "BRA BRT GFT PMST UYT WGT", -120: "FNT", -60: "AZOT EGT",
		0: "GMT UCT UT UTC WET Z ZULU", 60: "CET MET MEZ WAT", 120: "EET IST SAST", 180: "EAT FET", 210: "IRT",
		240: "MUT RET SCT", 270: "AFT", 300: "MVT PKT TFT TJT UZT", 345: "NPT", 360: "ALMT BDT BTT XJT", 390: "MMT",
		420: "CXT ICT WAST", 480: "AWST BNT BORT CCT HKT MYT PHT", 525: "ACWST", 540: "JAYT JST KST PWT", 570: "ACST CAST",
		600: "AEST CHUT DDUT LIGT MPT PGT TRUT YAPT", 630: "LHST", 660: "PONT VUT", 720: "FJT GILT MHT NZST NZT TVT WAKT WFT",
		765: "CHAST", 780: "TOT",
	}
	summerAbbreviations = map[int]string{
		-480: "AKDT", -420: "PDT", -360: "MDT", -300: "CDT", -240: "EDT", -180: "ADT CLST PYST", -150: "NDT",
		-120: "BRST PMDT UYST WGST", -60: "FNST", 0: "AZOST EGST", 60: "BST WETDST", 120: "BDST CEST CETDST MEST MESZ METDST",
		180: "EEST EETDST IDT", 240: "MSD", 300: "MUST", 360: "KGST PKST UZST YEKST", 420: "ALMST", 480: "WADT",
		540: "AWSST ULAST WDT", 600: "KDT", 630: "ACDT ACSST CADT SADT", 660: "AEDT AESST", 780: "FJST NZDT", 825: "CHADT",
	}
	regionalAbbreviations = map[string]string{
		"America/Argentina/Buenos_Aires": "ARST ART", "America/Asuncion": "PYT", "America/Caracas": "VET", "America/Guyana": "GYT",
		"America/Santiago": "CLT", "Antarctica/Davis": "DAVT", "Antarctica/Mawson": "MAWT", "Asia/Anadyr": "ANAST ANAT",
		"Asia/Ashgabat": "TMT", "Asia/Baku": "AZST AZT", "Asia/Bishkek": "KGT", "Asia/Colombo": "LKT", "Asia/Irkutsk": "IRKST IRKT",
		"Asia/Kamchatka": "PETST PETT", "Asia/Krasnoyarsk": "KRAST KRAT", "Asia/Magadan": "MAGST MAGT", "Asia/Novosibirsk": "NOVST NOVT",
		"Asia/Omsk": "OMSST OMST", "Asia/Singapore": "SGT", "Asia/Tbilisi": "GEST GET", "Asia/Ulaanbaatar": "ULAT",
		"Asia/Vladivostok": "VLAST VLAT", "Asia/Yakutsk": "YAKST YAKT", "Asia/Yekaterinburg": "YEKT", "Asia/Yerevan": "AMST",
		"Atlantic/Stanley": "FKST FKT", "Australia/Lord_Howe": "LHDT", "Europe/Moscow": "MSK", "Europe/Volgograd": "VOLT",
		"Indian/Chagos": "IOT", "Pacific/Easter": "EASST EAST", "Pacific/Fakaofo": "TKT", "Pacific/Kiritimati": "LINT",
		"Pacific/Kosrae": "KOST", "Pacific/Niue": "NUT", "Pacific/Rarotonga": "CKT",
	}
)

var abbreviations = sync.OnceValue(func() map[string]abbreviation {
	byName := map[string]abbreviation{}
	add := func(names string, meaning abbreviation) {
		for name := range strings.FieldsSeq(names) {
			byName[name] = meaning
		}
	}
	for minutes, names := range standardAbbreviations {
		add(names, abbreviation{minutes: minutes})
	}
	for minutes, names := range summerAbbreviations {
		add(names, abbreviation{minutes: minutes, summer: true})
	}
	for region, names := range regionalAbbreviations {
		add(names, abbreviation{region: region})
	}
	return byName
})

// Clocks are a zone as a value or an argument names it, which may be by an abbreviation.
type Clocks struct {
	Zone *time.Location
	// abbreviation is set if it stands for a region.
	abbreviation string
	// meanings are the offsets that the region has called so, each from an instant on.
	meanings []meaning
}

type meaning struct{ since, offset int64 }

// LoadClocks finds an abbreviation, and else what LoadZone does.
func LoadClocks(name string) (Clocks, error) {
	upper := strings.ToUpper(name)
	known, ok := abbreviations()[upper]
	switch {
	case !ok:
		zone, err := LoadZone(name)
		return Clocks{Zone: zone}, err
	case known.region != "":
		zone, err := LoadZone(known.region)
		if err != nil {
			return Clocks{}, err
		}
		return Clocks{zone, upper, meaningsOf(upper, zone)}, nil
	case known.minutes == 0:
		return Clocks{Zone: time.UTC}, nil
	}
	return Clocks{Zone: time.FixedZone(upper, 60*known.minutes)}, nil
}

func meaningsOf(abbreviation string, zone *time.Location) (meanings []meaning) {
	// Changes beyond this year only repeat a rule.
	const lastYear = 2037
	for at := time.Date(1800, 1, 1, 0, 0, 0, 0, zone); !at.IsZero() && at.Year() <= lastYear; _, at = at.ZoneBounds() {
		if name, seconds := at.Zone(); name == abbreviation {
			meanings = append(meanings, meaning{at.UnixMicro(), int64(seconds) * Second})
		}
	}
	return meanings
}

// offset is that of the zone, or what the abbreviation last meant there.
func (c Clocks) offset(instant int64) int64 {
	if c.meanings == nil || IsInfinite(instant) {
		return Offset(instant, c.Zone)
	}
	offset := c.meanings[0].offset
	for _, m := range c.meanings {
		if m.since <= instant {
			offset = m.offset
		}
	}
	return offset
}

// ToWall returns what the clocks show at an instant.
func (c Clocks) ToWall(instant int64) int64 { return instant + c.offset(instant) }

// FromWall returns the instant at which the clocks show a time.
func (c Clocks) FromWall(wall int64) int64 {
	instant := FromWall(wall, c.Zone)
	if c.meanings == nil {
		return instant
	}
	return wall - c.offset(instant)
}

// needsDate reports whether a time of day on these clocks is incomplete without one.
func (c Clocks) needsDate() bool {
	if IsUTC(c.Zone) || c.abbreviation != "" {
		return false
	}
	start, end := time.Unix(0, 0).In(c.Zone).ZoneBounds()
	return !start.IsZero() || !end.IsZero()
}
