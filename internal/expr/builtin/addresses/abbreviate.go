package addresses

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/vector/network"
)

// appendAbbreviated leaves out the octets, or the groups of IPv6, that lie beyond a network's mask.
func appendAbbreviated(dst []byte, value netip.Prefix) []byte {
	address := value.Addr()
	switch {
	case address.Is4():
		octets := strings.Split(address.String(), ".")
		dst = append(dst, strings.Join(octets[:max((value.Bits()+7)/8, 1)], ".")...)
	case value.Bits() == 0, value.Bits() > 120 && bytes.ContainsRune(network.AppendAddress(nil, address), '.'):
		return network.AppendNetwork(dst, value)
	default:
		dst = appendGroups(dst, address.AsSlice()[:2*max((value.Bits()+15)/16, 2)])
	}
	return fmt.Appendf(dst, "/%d", value.Bits())
}

// appendGroups writes :: for the longest run of zeros, even of one.
func appendGroups(dst, octets []byte) []byte {
	var groups []string
	var run, longest, end int
	for i := 0; i < len(octets); i += 2 {
		group := binary.BigEndian.Uint16(octets[i:])
		groups = append(groups, strconv.FormatUint(uint64(group), 16))
		run++
		if group != 0 {
			run = 0
		}
		if run > longest {
			longest = run
			end = len(groups)
		}
	}
	if longest == 0 {
		return append(dst, strings.Join(groups, ":")...)
	}
	return append(dst, strings.Join(groups[:end-longest], ":")+"::"+strings.Join(groups[end:], ":")...)
}
