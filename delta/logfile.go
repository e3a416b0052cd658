package delta

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// maxLogLine bounds the memory that one action can take.
const maxLogLine = 64 << 20

// logLine is one action. Unknown actions and fields are ignored.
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
	c.Protocol, c.Metadata = cmp.Or(line.Protocol, c.Protocol), cmp.Or(line.Metadata, c.Metadata)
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
	err := t.scanLogFile(ctx, at, func(text []byte) (bool, error) {
		var line logLine
		if err := json.Unmarshal(text, &line); err != nil {
			return false, err
		}
		return true, content.add(line)
	})
	content.follows, _ = content.info.Text(followsKey)
	return content, err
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
	err := t.scanLogFile(ctx, at, func(text []byte) (bool, error) {
		if bytes.Contains(text, []byte(`"commitInfo"`)) {
			info = CommitInfo(jsonMember(string(text), "commitInfo"))
		}
		return info == "" || info == "null", nil
	})
	return info, err
}

// scanLogFile passes each line that is not blank to visit, while that asks for more.
func (t *Table) scanLogFile(ctx context.Context, at objectstore.Location, visit func([]byte) (bool, error)) error {
	reader, err := t.Store.Open(ctx, at)
	if err != nil {
		return err
	}
	defer reader.Close()
	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, maxLogLine)
	for number := 1; lines.Scan() && lines.Err() == nil; number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		more, err := visit(lines.Bytes())
		if err != nil {
			return corrupt("line %d of log file %q is not a valid action: %w", number, at, err)
		}
		if !more || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "log file %q has a line of more than %d MiB", at, maxLogLine>>20)
	case err != nil:
		return objectstore.Failure("read", at, err)
	}
	return nil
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
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return nil
}
