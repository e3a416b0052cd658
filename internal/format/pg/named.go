package pg

import (
	"net/netip"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/internal/vector/network"
)

// FirstDefinedOID is the least that a type of CREATE TYPE or CREATE DOMAIN can have.
const FirstDefinedOID = 16384

// DeclaredOID is OID as the catalogs have it, where a domain is not its base type.
func DeclaredOID(t *vector.Type) uint32 {
	if domain := t.Domain(); domain != nil {
		return domain.OID
	}
	return OID(t)
}

// The address families on the wire.
const (
	familyIPv4 = 2
	familyIPv6 = 3
)

func addressEncoder(t *vector.Type) Encoder {
	var isCIDR byte
	if t.IsCIDR() {
		isCIDR = 1
	}
	return fixed(func(dst []byte, s string) []byte {
		value := network.Of(s)
		bytes := value.Addr().AsSlice()
		family := byte(familyIPv6)
		if value.Addr().Is4() {
			family = familyIPv4
		}
		return append(append(dst, family, byte(value.Bits()), isCIDR, byte(len(bytes))), bytes...)
	})
}

func addressText(src []byte) (string, bool) {
	const header = 4
	if len(src) < header {
		return "", false
	}
	family, bits, size := src[0], src[1], src[3]
	address, ok := netip.AddrFromSlice(src[header:])
	value := netip.PrefixFrom(address, int(bits))
	fits := family == familyIPv4 && address.Is4() || family == familyIPv6 && address.Is6()
	return value.String(), ok && fits && int(size) == len(src)-header && value.IsValid()
}

func appendMAC(dst []byte, s string) []byte {
	mac, _ := network.ParseMAC(s)
	return append(dst, mac[:]...)
}

func recordEncoder(t *vector.Type, options text.Options) Encoder {
	encoders := make([]Encoder, len(t.Fields))
	oids := make([]uint32, len(t.Fields))
	for i, field := range t.Fields {
		encoders[i] = NewBinaryEncoder(field.Type, options)
		oids[i] = DeclaredOID(field.Type)
	}
	return func(dst []byte, v *vector.Vector, row int) []byte {
		holder, at := v.Locate(row)
		dst = bigEndian.AppendUint32(dst, uint32(len(encoders)))
		for i, encode := range encoders {
			dst = encode.AppendField(bigEndian.AppendUint32(dst, oids[i]), holder.Children[i], at)
		}
		return dst
	}
}

func recordDecoder(t *vector.Type, options text.Options) Decoder {
	const word = 4
	decoders := make([]Decoder, len(t.Fields))
	for i, field := range t.Fields {
		decoders[i] = NewBinaryDecoder(field.Type, options)
	}
	return func(src []byte, out *vector.Vector, row int) error {
		if len(src) < word {
			return malformed(t)
		}
		if count := bigEndian.Uint32(src); int(count) != len(decoders) {
			return sqlerr.New(sqlerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", int32(count), len(decoders))
		}
		src = src[word:]
		for i, decode := range decoders {
			if len(src) < 2*word {
				return malformed(t)
			}
			field := t.Fields[i].Type
			sent, size := bigEndian.Uint32(src), int(int32(bigEndian.Uint32(src[word:])))
			src = src[2*word:]
			switch {
			case !mayBeOIDOf(field, sent):
				return sqlerr.New(sqlerr.DatatypeMismatch, "binary data has type %d instead of expected %d (%s) in record column %d", sent, OID(field), field, i+1)
			case size < -1 || size > len(src):
				return malformed(t)
			case size < 0:
				out.Children[i].SetValue(row, vector.NullValue(field))
			default:
				if err := decode(src[:size], out.Children[i], row); err != nil {
					return err
				}
				src = src[size:]
			}
		}
		if len(src) > 0 {
			return malformed(t)
		}
		return nil
	}
}

// mayBeOIDOf takes any OID for a defined type, since binary COPY may come from a server that gave it another.
func mayBeOIDOf(t *vector.Type, sent uint32) bool {
	return sent == OID(t) || sent >= FirstDefinedOID && DeclaredOID(t) >= FirstDefinedOID
}
