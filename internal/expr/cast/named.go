package cast

import (
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/internal/vector/network"
)

// betweenVersions converts an enum's values across ALTER TYPE. Text that was no label stays as it is.
func betweenVersions(from, to *vector.Definition) Func {
	return each(func(label string) (string, error) {
		if _, isLabel := from.Rank(label); !isLabel {
			return label, nil
		}
		relabeled := from.Relabel(label, to)
		if _, isLabel := to.Rank(relabeled); !isLabel {
			return "", text.NoLabel(to, label)
		}
		return relabeled, nil
	})
}

func betweenAddresses(to *vector.Type) Func {
	return formatted(func(dst []byte, v *vector.Vector, row int) []byte {
		return text.AppendAddress(dst, to, network.Of(vector.At[string](v, row)))
	})
}

// withMask is an inet's cast to text, which shows the mask that its output may leave out.
func withMask(dst []byte, v *vector.Vector, row int) []byte {
	return network.AppendNetwork(dst, network.Of(vector.At[string](v, row)))
}
