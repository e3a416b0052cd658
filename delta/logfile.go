package delta

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	// maxActionBytes bounds the memory that one action can take.
	maxActionBytes = 64 << 20
	// tagActionCount is the tag of a commitInfo that says how many actions follow it,
	// so that a commit that was cut at a line's end shows it even without a checksum file.
	tagActionCount = "deltasql.numActions"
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

// logContent is what a commit, compaction or checkpoint file holds.
type logContent struct {
	Actions
	info     CommitInfo
	sidecars []*sidecar
	// redefines says that there was more than one protocol or metaData action.
	redefines bool
	// whole says that the commit states how many actions it has, and has them.
	whole bool
}

// reconciled reports whether no two actions are about the same thing, so that their order does not matter.
func (c *logContent) reconciled() bool {
	merged := Actions{}.Then(Actions{AppTransactions: c.AppTransactions, Domains: c.Domains})
	files := reconcile([]Actions{c.Actions})
	return !c.redefines && len(merged.AppTransactions) == len(c.AppTransactions) && len(merged.Domains) == len(c.Domains) &&
		!slices.Contains(files.adds, nil) && !slices.Contains(files.removes, nil)
}

func (c *logContent) add(line logLine) error {
	if line.Add != nil && line.Add.Path == "" || line.Remove != nil && line.Remove.Path == "" {
		return errors.New("a file action has no path")
	}
	c.redefines = c.redefines || line.Protocol != nil && c.Protocol != nil || line.Metadata != nil && c.Metadata != nil
	c.Protocol = cmp.Or(line.Protocol, c.Protocol)
	c.Metadata = cmp.Or(line.Metadata, c.Metadata)
	c.info = cmp.Or(c.info, CommitInfo(line.CommitInfo))
	c.Adds = appendPresent(c.Adds, []*Add{line.Add})
	c.Removes = appendPresent(c.Removes, []*Remove{line.Remove})
	c.CDC = appendPresent(c.CDC, []*CDC{line.CDC})
	c.sidecars = appendPresent(c.sidecars, []*sidecar{line.Sidecar})
	if line.Txn != nil {
		c.AppTransactions = append(c.AppTransactions, *line.Txn)
	}
	if line.Domain != nil {
		c.Domains = append(c.Domains, *line.Domain)
	}
	return nil
}

func (t *Table) readLogFile(ctx context.Context, at objectstore.Location) (logContent, error) {
	var content logContent
	var found int64
	err := scanLogFile(ctx, t.Store, at, func(line logLine, source lineSource) (bool, error) {
		found++
		if line.Add != nil && (source.hasUnknown || line.Add.hasEmptyTag()) {
			line.Add.keepUnparsed(string(source.text))
		}
		return true, content.add(line)
	})
	content.follows, _ = content.info.Text(followsKey)
	stated, states := parseCount(jsonText(jsonMember(string(content.info), "tags", tagActionCount)))
	switch {
	case err != nil:
		return content, err
	case found == 0:
		return content, cutShort(at, "it is empty")
	case states && found-1 < stated:
		return content, cutShort(at, fmt.Sprintf("it has %d of its %d actions", found-1, stated))
	}
	content.whole = states
	return content, nil
}

func cutShort(at objectstore.Location, how string) error {
	return sqlerr.New(sqlerr.DataCorrupted, "log file %q is damaged: %s", at, how).
		WithHint("Restore it from a copy. If it is the last commit, deleting it and its checksum file gives that version up.")
}

// readCommits reads the versions first to last, inclusive.
func (t *Table) readCommits(ctx context.Context, first, last int64) ([]logContent, error) {
	return mapInParallel(indexes(0, int(last-first+1)), concurrentRequests, func(i int) (logContent, error) {
		return t.readLogFile(ctx, t.commitFile(first+int64(i)))
	})
}

// readCommitInfo reads a commit only as far as its commitInfo.
func (t *Table) readCommitInfo(ctx context.Context, at objectstore.Location) (CommitInfo, error) {
	var info CommitInfo
	err := scanLogFile(ctx, t.Store, at, func(line map[string]json.RawMessage, _ lineSource) (bool, error) {
		info = CommitInfo(line["commitInfo"])
		return info == "" || info == "null", nil
	})
	return info, err
}

// lineSource is what an action was decoded from.
type lineSource struct {
	// text is valid until the next action is read.
	text []byte
	// hasUnknown says that it has a member for which there is no field.
	hasUnknown bool
}

// scanLogFile passes each action to visit, while that asks for more. An action may span lines.
func scanLogFile[Line any](ctx context.Context, store objectstore.Store, at objectstore.Location, visit func(Line, lineSource) (bool, error)) error {
	reader, err := store.Open(ctx, at)
	if err != nil {
		return err
	}
	defer reader.Close()
	source := &watchedReader{Reader: reader}
	limited := &io.LimitedReader{R: source}
	var unvisited bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(limited, &unvisited))
	decoder.DisallowUnknownFields()
	for number, more := 1, true; more && ctx.Err() == nil; number++ {
		var line Line
		limited.N = maxActionBytes
		start := decoder.InputOffset()
		err := decoder.Decode(&line)
		text := unvisited.Next(int(decoder.InputOffset() - start))
		// If well-formed JSON is refused only by the strict decoder, an unknown member is the cause.
		hasUnknown := err != nil && len(text) > 0
		if hasUnknown {
			err = json.Unmarshal(text, &line)
		}
		if err == nil {
			more, err = visit(line, lineSource{text, hasUnknown})
		}
		switch {
		case err == nil:
		case source.failure != nil:
			return objectstore.Failure("read", at, source.failure)
		case limited.N == 0:
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "log file %q has an action of more than %d MiB", at, maxActionBytes>>20)
		case errors.Is(err, io.EOF):
			return nil
		default:
			return corrupt("action %d of log file %q is not valid: %w", number, at, err)
		}
	}
	return ctx.Err()
}

// watchedReader tells a transfer that broke off from a file that ends early.
type watchedReader struct {
	io.Reader
	failure error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != io.EOF {
		r.failure = err
	}
	return n, err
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
