package text

import (
	"net/netip"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/internal/vector/network"
)

// NoLabel is the error for text that an enum lacks.
func NoLabel(enum *vector.Definition, s string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input value for enum %s: %q", enum, s)
}

func enumParser(t *vector.Type, options Options) Parser {
	if options.AnyLabel {
		return stringParser(vector.StringType)
	}
	return parserOf(func(s string) (string, error) {
		rank, isLabel := t.Named.Rank(s)
		if !isLabel {
			return "", NoLabel(t.Named, s)
		}
		return t.Named.Labels[rank], nil
	})
}

func appendParsedInet(dst []byte, s string) ([]byte, error) {
	value, ok := network.ParseHost(s)
	if !ok {
		return dst, invalid("inet", s)
	}
	return network.AppendHost(dst, value), nil
}

func appendParsedCIDR(dst []byte, s string) ([]byte, error) {
	value, ok := network.ParseNetwork(s)
	if !ok {
		return dst, invalid("cidr", s)
	}
	if value != value.Masked() {
		return dst, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid cidr value: %q", s).WithDetail("Value has bits set to right of mask.")
	}
	return network.AppendNetwork(dst, value), nil
}

func appendParsedMAC(dst []byte, s string) ([]byte, error) {
	mac, ok := network.ParseMAC(s)
	if !ok {
		return dst, invalid("macaddr", s)
	}
	return append(dst, mac.String()...), nil
}

// AppendAddress writes a value of inet or cidr. A cidr loses the bits beyond its mask.
func AppendAddress(dst []byte, t *vector.Type, value netip.Prefix) []byte {
	if t.IsCIDR() {
		return network.AppendNetwork(dst, value.Masked())
	}
	return network.AppendHost(dst, value)
}
