package action

import (
	"encoding/json"
	"io"

	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/delta/tabledef"
)

// Line is one action. Unknown actions are ignored.
type Line struct {
	CommitInfo json.RawMessage    `json:"commitInfo,omitempty"`
	Protocol   *tabledef.Protocol `json:"protocol,omitempty"`
	Metadata   *tabledef.Metadata `json:"metaData,omitempty"`
	Txn        *AppTransaction    `json:"txn,omitempty"`
	Domain     *DomainMetadata    `json:"domainMetadata,omitempty"`
	Remove     *Remove            `json:"remove,omitempty"`
	Add        *Add               `json:"add,omitempty"`
	CDC        *CDC               `json:"cdc,omitempty"`
	Sidecar    *Sidecar           `json:"sidecar,omitempty"`
}

// Sidecar names a file with some of a V2 checkpoint's file actions.
type Sidecar struct {
	Path             string `json:"path"`
	SizeInBytes      int64  `json:"sizeInBytes"`
	ModificationTime int64  `json:"modificationTime"`
}

// KeepUnparsed takes from the line's text what decoding it has lost, so that it can be written back.
func (l Line) KeepUnparsed(text []byte, hasUnknownMember bool) {
	if l.Add != nil && (hasUnknownMember || l.Add.hasEmptyTag()) {
		l.Add.keepUnparsed(string(text))
	}
}

// WriteCommit writes the commitInfo first, as in-commit timestamps require.
func WriteCommit(w io.Writer, info json.RawMessage, a Actions) error {
	if a.HasDrafts() {
		return errDraft()
	}
	lines := []Line{{CommitInfo: info}}
	if a.Protocol != nil {
		lines = append(lines, Line{Protocol: a.Protocol})
	}
	if a.Metadata != nil {
		lines = append(lines, Line{Metadata: a.Metadata.Clone()})
	}
	for _, txn := range a.AppTransactions {
		lines = append(lines, Line{Txn: &txn})
	}
	for _, domain := range a.Domains {
		lines = append(lines, Line{Domain: &domain})
	}
	for _, remove := range a.Removes {
		lines = append(lines, Line{Remove: remove})
	}
	for _, add := range a.Adds {
		lines = append(lines, Line{Add: add})
	}
	for _, cdc := range a.CDC {
		lines = append(lines, Line{CDC: cdc})
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		if err := line.write(w, encoder); err != nil {
			return err
		}
	}
	return nil
}

// write takes an encoder that writes to w.
func (l Line) write(w io.Writer, encoder *json.Encoder) error {
	var rest *unparsed
	if l.Add != nil {
		rest = l.Add.unparsed
	} else if l.Remove != nil {
		rest = l.Remove.unparsed
	}
	if rest == nil {
		return encoder.Encode(l)
	}
	text, err := logjson.MarshalLine(l)
	if err != nil {
		return err
	}
	_, err = w.Write(rest.restore(string(text)))
	return err
}
