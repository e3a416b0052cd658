package tabledef

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// At these versions a protocol lists its features instead of implying them.
const (
	listingReader = 3
	listingWriter = 7
)

// Protocol says what a reader and a writer of the table must understand.
type Protocol struct {
	MinReaderVersion int       `json:"minReaderVersion"`
	MinWriterVersion int       `json:"minWriterVersion"`
	ReaderFeatures   []Feature `json:"readerFeatures,omitzero"`
	WriterFeatures   []Feature `json:"writerFeatures,omitzero"`

	others logjson.Members
}

// Has reports whether the protocol lists or implies a feature. A property may still leave it off.
func (p Protocol) Has(feature Feature) bool {
	if p.MinWriterVersion >= listingWriter {
		return slices.Contains(p.WriterFeatures, feature) || slices.Contains(p.ReaderFeatures, feature)
	}
	rule := features[feature]
	return rule.legacyWriter > 0 && rule.legacyWriter <= p.MinWriterVersion && rule.reader <= p.MinReaderVersion
}

// Features returns everything that the protocol lists or implies, sorted.
func (p Protocol) Features() []Feature {
	all := slices.Concat(p.ReaderFeatures, p.WriterFeatures)
	for feature := range features {
		if p.Has(feature) {
			all = append(all, feature)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Equal reports whether two protocols ask for the same.
func (p Protocol) Equal(q Protocol) bool {
	return p.MinReaderVersion == q.MinReaderVersion && p.MinWriterVersion == q.MinWriterVersion &&
		slices.Equal(p.Features(), q.Features())
}

// With returns the lowest protocol that has all of p and the features.
func (p Protocol) With(wanted ...Feature) Protocol {
	// Features that need a list come first, so that a legacy one is then
	// listed alone, without the others that its version would imply.
	byVersion := func(a, b Feature) int { return features[a].legacyWriter - features[b].legacyWriter }
	for _, feature := range slices.SortedFunc(slices.Values(wanted), byVersion) {
		if p.Has(feature) || slices.ContainsFunc(features[feature].previews, p.Has) {
			continue
		}
		rule := features[feature]
		writer := rule.legacyWriter
		if writer == 0 {
			writer = listingWriter
		}
		p = p.With(rule.requires...).raise(rule.reader, writer, feature)
	}
	return p
}

// Union returns the lowest protocol that has all of both.
func (p Protocol) Union(q Protocol) Protocol {
	return p.raise(q.MinReaderVersion, q.MinWriterVersion, q.Features()...)
}

// Normalized has feature lists exactly where the versions call for them.
func (p Protocol) Normalized() Protocol {
	normal := Protocol{MinReaderVersion: p.MinReaderVersion, MinWriterVersion: p.MinWriterVersion, others: p.others}
	if p.MinReaderVersion >= listingReader {
		normal.ReaderFeatures = append([]Feature{}, p.ReaderFeatures...)
	}
	if p.MinWriterVersion >= listingWriter {
		normal.WriterFeatures = append([]Feature{}, p.WriterFeatures...)
	}
	return normal
}

// raise lifts the versions. Where they come to list features, the implied ones are listed too.
func (p Protocol) raise(reader, writer int, added ...Feature) Protocol {
	raised := Protocol{MinReaderVersion: max(p.MinReaderVersion, reader), MinWriterVersion: max(p.MinWriterVersion, writer), others: p.others}
	if raised.MinReaderVersion < listingReader && raised.MinWriterVersion < listingWriter {
		return raised
	}
	raised.MinWriterVersion = listingWriter
	all := append(append([]Feature{}, p.Features()...), added...)
	slices.Sort(all)
	raised.WriterFeatures = slices.Compact(all)
	if raised.MinReaderVersion >= listingReader {
		raised.ReaderFeatures = slices.DeleteFunc(slices.Clone(raised.WriterFeatures), func(f Feature) bool {
			return features[f].reader == 0 && !slices.Contains(p.ReaderFeatures, f)
		})
	}
	return raised
}

// CheckReadable refuses a reader version or feature that is unknown.
func (p Protocol) CheckReadable() error {
	if p.MinReaderVersion < 1 || p.MinReaderVersion > listingReader {
		return sqlerr.Unsupported("Delta reader version %d%s", p.MinReaderVersion, listed(" with features ", p.ReaderFeatures))
	}
	unknown := slices.DeleteFunc(slices.Clone(p.ReaderFeatures), func(f Feature) bool {
		_, known := features[f]
		return known
	})
	if len(unknown) > 0 {
		return sqlerr.Unsupported("reading a Delta table with feature%s", listed(" ", unknown))
	}
	return nil
}

func listed(introduction string, list []Feature) string {
	if len(list) == 0 {
		return ""
	}
	names := make([]string, len(list))
	for i, feature := range list {
		names[i] = string(feature)
	}
	return introduction + strings.Join(names, ", ")
}

// protocolFields has Protocol's fields without its methods.
type protocolFields Protocol

// UnmarshalJSON implements json.Unmarshaler.
func (p *Protocol) UnmarshalJSON(data []byte) error {
	p.others = logjson.Besides(string(data), logjson.FieldNames[Protocol]()...)
	return json.Unmarshal(data, (*protocolFields)(p))
}

// MarshalJSON implements json.Marshaler.
func (p *Protocol) MarshalJSON() ([]byte, error) {
	object, err := json.Marshal((*protocolFields)(p))
	if err != nil {
		return nil, err
	}
	return p.others.CloseObject(bytes.TrimSuffix(object, []byte("}"))), nil
}

// KeepUnknownOf takes what the source has that is not understood.
func (p *Protocol) KeepUnknownOf(source Protocol) { p.others = source.others }
