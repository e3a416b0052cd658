package logfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	// MaxActionBytes bounds the memory that one action can take.
	MaxActionBytes = 64 << 20
	// TagActionCount is the tag of a commitInfo that says how many actions follow it,
	// so that a commit that was cut at a line's end shows it even without a checksum file.
	TagActionCount = "deltasql.numActions"
	followsKey     = "tableId"
)

// Content is what a commit, compaction or checkpoint file holds.
type Content struct {
	action.Actions
	Info     action.CommitInfo
	Sidecars []*action.Sidecar
	// Follows is the ID of the table that a commit was written for, if it says.
	Follows string
	// redefines says that there was more than one protocol or metaData action.
	redefines bool
	// Whole says that the commit states how many actions it has, and has them.
	Whole bool
}

func (c *Content) add(line action.Line) error {
	if line.Add != nil && line.Add.Path == "" || line.Remove != nil && line.Remove.Path == "" {
		return errors.New("a file action has no path")
	}
	c.redefines = c.redefines || line.Protocol != nil && c.Protocol != nil || line.Metadata != nil && c.Metadata != nil
	c.Protocol = cmp.Or(line.Protocol, c.Protocol)
	c.Metadata = cmp.Or(line.Metadata, c.Metadata)
	c.Info = cmp.Or(c.Info, action.CommitInfo(line.CommitInfo))
	if line.Add != nil {
		c.Adds = append(c.Adds, line.Add)
	}
	if line.Remove != nil {
		c.Removes = append(c.Removes, line.Remove)
	}
	if line.CDC != nil {
		c.CDC = append(c.CDC, line.CDC)
	}
	if line.Sidecar != nil {
		c.Sidecars = append(c.Sidecars, line.Sidecar)
	}
	if line.Txn != nil {
		c.AppTransactions = append(c.AppTransactions, *line.Txn)
	}
	if line.Domain != nil {
		c.Domains = append(c.Domains, *line.Domain)
	}
	return nil
}

// Read reads a file of JSON actions, and refuses one that is cut short.
func (g Log) Read(ctx context.Context, at objectstore.Location) (Content, error) {
	reader, err := g.Store.Open(ctx, at)
	if err != nil {
		return Content{}, err
	}
	defer reader.Close()
	return Parse(ctx, reader, at)
}

// Parse is Read for text that came from the location.
func Parse(ctx context.Context, text io.Reader, at objectstore.Location) (Content, error) {
	var content Content
	var found int64
	err := scanLogFile(ctx, text, at, func(line action.Line, source lineSource) (bool, error) {
		found++
		line.KeepUnparsed(source.text, source.hasUnknown)
		return true, content.add(line)
	})
	content.Follows, _ = content.Info.Text(followsKey)
	stated, states := logjson.ParseCount(jsontext.Unquote(jsontext.Find(string(content.Info), "tags", TagActionCount)))
	switch {
	case err != nil:
		return content, err
	case found == 0:
		return content, cutShort(at, "it is empty")
	case states && found-1 < stated:
		return content, cutShort(at, fmt.Sprintf("it has %d of its %d actions", found-1, stated))
	}
	content.Whole = states
	return content, nil
}

func cutShort(at objectstore.Location, how string) error {
	return sqlerr.New(sqlerr.DataCorrupted, "log file %q is damaged: %s", at, how).
		WithHint("Restore it from a copy. If it is the last commit, deleting it and its checksum file gives that version up.")
}

// ReadCommits reads the versions first to last, inclusive.
func (g Log) ReadCommits(ctx context.Context, first, last int64) ([]Content, error) {
	return parallel.Map(parallel.Indexes(0, int(last-first+1)), parallel.Requests, func(i int) (Content, error) {
		return g.Read(ctx, g.CommitFile(first+int64(i)))
	})
}

// ReadCommitInfo reads a commit only as far as its commitInfo.
func (g Log) ReadCommitInfo(ctx context.Context, at objectstore.Location) (action.CommitInfo, error) {
	reader, err := g.Store.Open(ctx, at)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	var info action.CommitInfo
	err = scanLogFile(ctx, reader, at, func(line map[string]json.RawMessage, _ lineSource) (bool, error) {
		info = action.CommitInfo(line["commitInfo"])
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
func scanLogFile[Line any](ctx context.Context, reader io.Reader, at objectstore.Location, visit func(Line, lineSource) (bool, error)) error {
	source := &watchedReader{Reader: reader}
	limited := &io.LimitedReader{R: source}
	var unvisited bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(limited, &unvisited))
	decoder.DisallowUnknownFields()
	for number, more := 1, true; more && ctx.Err() == nil; number++ {
		var line Line
		limited.N = MaxActionBytes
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
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "log file %q has an action of more than %d MiB", at, MaxActionBytes>>20)
		case errors.Is(err, io.EOF):
			return nil
		default:
			return sqlerr.New(sqlerr.DataCorrupted, "action %d of log file %q is not valid: %w", number, at, err)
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

// StraysFrom reports whether the commit was written for another table than the one with the ID, which may be empty.
func (c *Content) StraysFrom(id string) bool {
	return id != "" && c.Follows != "" && c.Follows != id
}

// ReadStep reads a commit or a compaction. Some writers' compactions merely
// concatenate commits, and since lines have no order, only the commits say what happened last.
func (g Log) ReadStep(ctx context.Context, f File) ([]Content, error) {
	content, err := g.Read(ctx, f.Location)
	if err != nil || f.First == f.Last || !content.redefines && content.Reconciled() {
		return []Content{content}, err
	}
	return g.ReadCommits(ctx, f.First, f.Last)
}
