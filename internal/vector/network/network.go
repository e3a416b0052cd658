// Package network reads, writes and orders the values of inet, cidr and macaddr.
//
// Vectors hold them as the text that PostgreSQL shows, of which each value has just one.
package network

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"strings"
)

// ParseHost reads an inet: an address, which may have bits set beyond its mask.
func ParseHost(s string) (netip.Prefix, bool) {
	address, octets, bits, ok := split(s)
	if bits < 0 {
		bits = address.BitLen()
	}
	return netip.PrefixFrom(address, bits), ok && bits/8 <= octets
}

// ParseNetwork reads a cidr, whose IPv4 mask may follow from the address's class. The caller checks the bits beyond the mask.
func ParseNetwork(s string) (netip.Prefix, bool) {
	address, octets, bits, ok := split(s)
	if ok && bits < 0 {
		bits = impliedBits(address, octets)
	}
	return netip.PrefixFrom(address, bits), ok
}

func impliedBits(address netip.Addr, octets int) int {
	first := address.AsSlice()[0]
	class := 8
	switch {
	case address.Is6(), first >= 240:
		return address.BitLen()
	case first == 224 && octets == 1:
		return 4
	case first >= 224:
	case first >= 192:
		class = 24
	case first >= 128:
		class = 16
	}
	return max(class, 8*octets)
}

// split also counts the octets that are written. Bits is -1 without a mask.
func split(s string) (address netip.Addr, octets, bits int, ok bool) {
	written, mask, hasMask := strings.Cut(s, "/")
	if strings.Contains(written, ":") {
		address, _ = netip.ParseAddr(written)
		octets = 16
	} else {
		address, octets = parseOctets(written)
	}
	if !address.IsValid() || address.Zone() != "" {
		return netip.Addr{}, 0, 0, false
	}
	if !hasMask {
		return address, octets, -1, true
	}
	n, err := strconv.ParseUint(mask, 10, 8)
	return address, octets, int(n), err == nil && int(n) <= address.BitLen()
}

// parseOctets takes fewer than four, and leading zeros, as netip does not.
func parseOctets(s string) (netip.Addr, int) {
	var octets [4]byte
	count := 0
	for digits := range strings.SplitSeq(s, ".") {
		n, err := strconv.ParseUint(digits, 10, 8)
		if err != nil || count == len(octets) {
			return netip.Addr{}, 0
		}
		octets[count] = byte(n)
		count++
	}
	return netip.AddrFrom4(octets), count
}

// Of returns the value whose text a vector holds. A row that is NULL may hold any text.
func Of(text string) netip.Prefix {
	if value, ok := ParseHost(text); ok {
		return value
	}
	return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
}

// AppendAddress writes an address without a mask.
func AppendAddress(dst []byte, address netip.Addr) []byte {
	bytes := address.As16()
	if address.Is6() && [12]byte(bytes[:]) == [12]byte{} && binary.BigEndian.Uint16(bytes[12:]) != 0 {
		return netip.AddrFrom4([4]byte(bytes[12:])).AppendTo(append(dst, "::"...))
	}
	return address.AppendTo(dst)
}

// AppendNetwork writes a cidr, which always shows its mask.
func AppendNetwork(dst []byte, value netip.Prefix) []byte {
	return strconv.AppendInt(append(AppendAddress(dst, value.Addr()), '/'), int64(value.Bits()), 10)
}

// AppendHost writes an inet, which shows no mask for a single host.
func AppendHost(dst []byte, value netip.Prefix) []byte {
	if value.IsSingleIP() {
		return AppendAddress(dst, value.Addr())
	}
	return AppendNetwork(dst, value)
}

// AppendKey appends bytes that order values by family, network, length of mask, and then host.
func AppendKey(dst []byte, text string) []byte {
	value := Of(text)
	dst = append(dst, byte(value.Addr().BitLen()))
	dst, _ = value.Masked().Addr().AppendBinary(dst) // never fails
	dst, _ = value.Addr().AppendBinary(append(dst, byte(value.Bits())))
	return dst
}

// Compare orders two values as their keys do.
func Compare(a, b string) int {
	const longestKey = 2 + 2*16
	var x, y [longestKey]byte
	return strings.Compare(string(AppendKey(x[:0], a)), string(AppendKey(y[:0], b)))
}
