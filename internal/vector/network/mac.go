package network

import (
	"encoding/hex"
	"net"
	"regexp"
	"strings"
)

// MAC is a macaddr.
type MAC [6]byte

var (
	// Six octets, of which each may have one digit.
	separatedMAC = regexp.MustCompile(`(?i)^[\da-f]{1,2}((:[\da-f]{1,2}){5}|(-[\da-f]{1,2}){5})$`)
	groupedMAC   = regexp.MustCompile(`(?i)^([\da-f]{6}[:-]?[\da-f]{6}|[\da-f]{4}((\.[\da-f]{4}){2}|(-[\da-f]{4}){2}))$`)
)

// ParseMAC reads any of PostgreSQL's spellings.
func ParseMAC(s string) (mac MAC, ok bool) {
	s = strings.TrimSpace(s)
	if !separatedMAC.MatchString(s) && !groupedMAC.MatchString(s) {
		return mac, false
	}
	var digits []byte
	for group := range strings.FieldsFuncSeq(s, func(c rune) bool { return c == ':' || c == '-' || c == '.' }) {
		if len(group) == 1 {
			digits = append(digits, '0')
		}
		digits = append(digits, group...)
	}
	_, err := hex.Decode(mac[:], digits)
	return mac, err == nil
}

func (m MAC) String() string { return net.HardwareAddr(m[:]).String() }
