// Package addresses holds the functions and operators of inet, cidr and macaddr.
package addresses

import (
	"math/big"
	"net/netip"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/internal/vector/network"
)

var inet, cidr, macaddr = vector.InetType, vector.CIDRType, vector.MACType

// Functions lists the package's functions.
func Functions() []*expr.Function {
	s := &define.Set{}
	defineParts(s)
	defineContainment(s)
	defineArithmetic(s)
	defineMACs(s)
	return s.Functions()
}

// keep makes a value the result, as an inet or a cidr.
func keep(r *define.Row, value netip.Prefix) string {
	return r.Keep(text.AppendAddress(r.Buffer(), r.Out.Type, value))
}

func mapping(f func(netip.Prefix) netip.Prefix) expr.KernelMaker {
	return define.Of1(func(r *define.Row, a string) string { return keep(r, f(network.Of(a))) })
}

func spelling(f func([]byte, netip.Prefix) []byte) expr.KernelMaker {
	return define.Of1(func(r *define.Row, a string) string { return r.Keep(f(r.Buffer(), network.Of(a))) })
}

func testing(f func(a, b netip.Prefix) bool) expr.KernelMaker {
	return define.Pure2(func(a, b string) bool { return f(network.Of(a), network.Of(b)) })
}

func defineParts(s *define.Set) {
	s.Func("host", inet).Returns(define.Text, spelling(func(dst []byte, a netip.Prefix) []byte { return network.AppendAddress(dst, a.Addr()) })).
		Infallible().Doc("The address without its mask.").Example("host('192.168.1.5/24')")
	s.Func("masklen", inet).Returns(define.Int, define.Pure1(func(a string) int32 { return int32(network.Of(a).Bits()) })).
		Infallible().Doc("The length of the mask in bits.").Example("masklen('192.168.1.5/24')")
	s.Func("family", inet).Returns(define.Int, define.Pure1(family)).Infallible().Doc("4 for IPv4, and 6 for IPv6.")
	s.Func("network", inet).Returns(cidr, mapping(netip.Prefix.Masked)).Infallible().Doc("The network part.").Example("network('192.168.1.5/24')")
	s.Func("netmask", inet).Returns(inet, mapping(func(a netip.Prefix) netip.Prefix { return single(netmask(a)) })).
		Infallible().Doc("The mask as an address.").Example("netmask('192.168.1.5/24')")
	s.Func("hostmask", inet).Returns(inet, mapping(func(a netip.Prefix) netip.Prefix { return single(inverted(netmask(a))) })).
		Infallible().Doc("The bits that the mask leaves to hosts.")
	s.Func("broadcast", inet).Returns(inet, mapping(func(a netip.Prefix) netip.Prefix {
		return netip.PrefixFrom(combined(a.Addr(), inverted(netmask(a)), or), a.Bits())
	})).Infallible().Doc("The network's last address.").Example("broadcast('192.168.1.5/24')")
	s.Func("abbrev", inet).Returns(define.Text, spelling(network.AppendHost)).Infallible().Doc("The shortest text of an inet or a cidr.")
	s.Func("abbrev", cidr).Returns(define.Text, spelling(appendAbbreviated)).Infallible()
	s.Func("set_masklen", inet, define.Int).Returns(inet, define.Of2(setMaskLength)).
		Doc("Changes the mask; -1 is the longest. A cidr loses the bits beyond it.").Example("set_masklen(cidr '192.168.1.0/24', 16)")
	s.Func("set_masklen", cidr, define.Int).Returns(cidr, define.Of2(setMaskLength))
	s.Func("inet_same_family", inet, inet).Returns(define.Bool, testing(sameFamily)).Infallible().Doc("Whether both are IPv4, or both IPv6.")
	s.Func("inet_merge", inet, inet).Returns(cidr, define.Of2(merge)).
		Doc("The smallest network that holds both.").Example("inet_merge('192.168.1.5/24', '192.168.2.5/24')")
	for _, t := range []*vector.Type{inet, cidr, macaddr} {
		s.Func(t.String(), expr.Untouched).Means(t, define.CastTo(t)).Doc("A cast.")
	}
}

func family(a string) int32 {
	if network.Of(a).Addr().Is4() {
		return 4
	}
	return 6
}

func sameFamily(a, b netip.Prefix) bool { return a.Addr().Is4() == b.Addr().Is4() }

func single(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

func and(a, b byte) byte { return a & b }
func or(a, b byte) byte  { return a | b }
func not(a, _ byte) byte { return ^a }

// combine puts the result in the place of a.
func combine(a, b []byte, op func(a, b byte) byte) []byte {
	for i := range a {
		a[i] = op(a[i], b[i])
	}
	return a
}

func combined(a, b netip.Addr, op func(a, b byte) byte) netip.Addr {
	result, _ := netip.AddrFromSlice(combine(a.AsSlice(), b.AsSlice(), op))
	return result
}

func inverted(a netip.Addr) netip.Addr { return combined(a, a, not) }

func netmask(a netip.Prefix) netip.Addr {
	ones := combined(a.Addr(), inverted(a.Addr()), or)
	return netip.PrefixFrom(ones, a.Bits()).Masked().Addr()
}

func setMaskLength(r *define.Row, a string, bits int32) string {
	address := network.Of(a).Addr()
	if bits == -1 {
		return keep(r, single(address))
	}
	if bits < 0 || int(bits) > address.BitLen() {
		r.Fail(sqlerr.InvalidParameterValue, "invalid mask length: %d", bits)
		return ""
	}
	return keep(r, netip.PrefixFrom(address, int(bits)))
}

func merge(r *define.Row, first, second string) string {
	a, b := network.Of(first), network.Of(second)
	if !sameFamily(a, b) {
		r.Fail(sqlerr.InvalidParameterValue, "cannot merge addresses from different families")
		return ""
	}
	for !covers(a, b) {
		a = netip.PrefixFrom(a.Addr(), a.Bits()-1)
	}
	return keep(r, a)
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

func defineContainment(s *define.Set) {
	for _, op := range []struct {
		name, doc string
		test      func(a, b netip.Prefix) bool
	}{
		{"<<", "Whether a subnet lies strictly within another.", func(a, b netip.Prefix) bool { return a.Bits() != b.Bits() && covers(b, a) }},
		{"<<=", "Whether a subnet lies within another, or equals it.", func(a, b netip.Prefix) bool { return covers(b, a) }},
		{">>", "Whether a subnet strictly contains another.", func(a, b netip.Prefix) bool { return a.Bits() != b.Bits() && covers(a, b) }},
		{">>=", "Whether a subnet contains another, or equals it.", covers},
		{"&&", "Whether either subnet contains the other.", func(a, b netip.Prefix) bool { return covers(a, b) || covers(b, a) }},
	} {
		s.Func(op.name, inet, inet).Returns(define.Bool, testing(op.test)).Infallible().Doc(op.doc).
			Example("inet '192.168.1.5' " + op.name + " inet '192.168.1.0/24'")
	}
}

func defineArithmetic(s *define.Set) {
	s.Func("~", inet).Returns(inet, mapping(func(a netip.Prefix) netip.Prefix { return netip.PrefixFrom(inverted(a.Addr()), a.Bits()) })).
		Infallible().Doc("Inverts the bits of an address.")
	s.Func("&", inet, inet).Returns(inet, bitwise("AND", and)).Doc("The bits that both addresses have.")
	s.Func("|", inet, inet).Returns(inet, bitwise("OR", or)).Doc("The bits that either address has.")
	s.Func("+", inet, define.Bigint).Returns(inet, moving((*big.Int).Add)).Doc("A later address.").Example("inet '192.168.1.5' + 300")
	s.Func("+", define.Bigint, inet).Means(inet, define.Swapped("+"))
	s.Func("-", inet, define.Bigint).Returns(inet, moving((*big.Int).Sub)).Doc("An earlier address, or the distance between two.")
	s.Func("-", inet, inet).Returns(define.Bigint, define.Of2(distance))
}

func bitwise(name string, op func(a, b byte) byte) expr.KernelMaker {
	return define.Of2(func(r *define.Row, first, second string) string {
		a, b := network.Of(first), network.Of(second)
		if !sameFamily(a, b) {
			r.Fail(sqlerr.InvalidParameterValue, "cannot %s inet values of different sizes", name)
			return ""
		}
		return keep(r, netip.PrefixFrom(combined(a.Addr(), b.Addr(), op), max(a.Bits(), b.Bits())))
	})
}

func number(a netip.Prefix) *big.Int { return new(big.Int).SetBytes(a.Addr().AsSlice()) }

func moving(op func(result, a, b *big.Int) *big.Int) expr.KernelMaker {
	return define.Of2(func(r *define.Row, from string, steps int64) string {
		a := network.Of(from)
		moved := op(new(big.Int), number(a), big.NewInt(steps))
		if moved.Sign() < 0 || moved.BitLen() > a.Addr().BitLen() {
			r.Fail(sqlerr.NumericValueOutOfRange, "result is out of range")
			return ""
		}
		address, _ := netip.AddrFromSlice(moved.FillBytes(a.Addr().AsSlice()))
		return keep(r, netip.PrefixFrom(address, a.Bits()))
	})
}

func distance(r *define.Row, first, second string) int64 {
	a, b := network.Of(first), network.Of(second)
	difference := new(big.Int).Sub(number(a), number(b))
	if !sameFamily(a, b) {
		r.Fail(sqlerr.InvalidParameterValue, "cannot subtract inet values of different sizes")
	} else if !difference.IsInt64() {
		r.Fail(sqlerr.NumericValueOutOfRange, "result is out of range")
	}
	return difference.Int64()
}

func defineMACs(s *define.Set) {
	apply := func(first, second string, op func(a, b byte) byte) string {
		a, _ := network.ParseMAC(first)
		b, _ := network.ParseMAC(second)
		return network.MAC(combine(a[:], b[:], op)).String()
	}
	s.Func("trunc", macaddr).Returns(macaddr, define.Pure1(func(a string) string { return apply(a, "ff:ff:ff:00:00:00", and) })).
		Infallible().Doc("Keeps the three bytes that name the maker.").Example("trunc(macaddr '12:34:56:78:90:ab')")
	s.Func("~", macaddr).Returns(macaddr, define.Pure1(func(a string) string { return apply(a, a, not) })).Infallible()
	s.Func("&", macaddr, macaddr).Returns(macaddr, define.Pure2(func(a, b string) string { return apply(a, b, and) })).Infallible()
	s.Func("|", macaddr, macaddr).Returns(macaddr, define.Pure2(func(a, b string) string { return apply(a, b, or) })).Infallible()
}
