package delta

import (
	"encoding/json"
	"io"
)

// logLine is one action. Unknown actions are ignored.
type logLine struct {
	CommitInfo json.RawMessage `json:"commitInfo,omitempty"`
	Protocol   *Protocol       `json:"protocol,omitempty"`
	Metadata   *Metadata       `json:"metaData,omitempty"`
	Txn        *AppTransaction `json:"txn,omitempty"`
	Domain     *DomainMetadata `json:"domainMetadata,omitempty"`
	Remove     *Remove         `json:"remove,omitempty"`
	Add        *Add            `json:"add,omitempty"`
	CDC        *CDC            `json:"cdc,omitempty"`
	Sidecar    *sidecar        `json:"sidecar,omitempty"`
}

// sidecar names a file with some of a V2 checkpoint's file actions.
type sidecar struct {
	Path             string `json:"path"`
	SizeInBytes      int64  `json:"sizeInBytes"`
	ModificationTime int64  `json:"modificationTime"`
}

// keepUnparsed takes from the line's text what decoding it has lost, so that it can be written back.
func (l *logLine) keepUnparsed(text []byte, hasUnknownMember bool) {
	if l.Add != nil && (hasUnknownMember || l.Add.hasEmptyTag()) {
		l.Add.keepUnparsed(string(text))
	}
}

// writeCommit writes the commitInfo first, as in-commit timestamps require.
func writeCommit(w io.Writer, info json.RawMessage, a Actions) error {
	lines := []logLine{{CommitInfo: info}}
	if a.Protocol != nil {
		lines = append(lines, logLine{Protocol: a.Protocol})
	}
	if a.Metadata != nil {
		lines = append(lines, logLine{Metadata: a.Metadata.Clone()})
	}
	for _, txn := range a.AppTransactions {
		lines = append(lines, logLine{Txn: &txn})
	}
	for _, domain := range a.Domains {
		lines = append(lines, logLine{Domain: &domain})
	}
	for _, remove := range a.Removes {
		lines = append(lines, logLine{Remove: remove})
	}
	for _, add := range a.Adds {
		lines = append(lines, logLine{Add: add})
	}
	for _, cdc := range a.CDC {
		lines = append(lines, logLine{CDC: cdc})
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
func (l logLine) write(w io.Writer, encoder *json.Encoder) error {
	var rest *unparsed
	if l.Add != nil {
		rest = l.Add.unparsed
	} else if l.Remove != nil {
		rest = l.Remove.unparsed
	}
	if rest == nil {
		return encoder.Encode(l)
	}
	text, err := marshalLine(l)
	if err != nil {
		return err
	}
	_, err = w.Write(rest.restore(string(text)))
	return err
}
