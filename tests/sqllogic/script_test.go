package sqllogic

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// engineName is what skipif and onlyif are matched against.
const engineName = "postgresql"

// record is one statement or query of a script.
type record struct {
	line int
	// header is the record's first line, split into words.
	header   []string
	sql      string
	expected []string
}

func (r record) isQuery() bool { return r.header[0] == "query" }

func readScript(t *testing.T, path string) []record {
	t.Helper()
	text, err := readText(path)
	if err != nil {
		t.Fatal(err)
	}
	records, err := parseScript(text)
	if err != nil {
		t.Fatalf("%s:%v", path, err)
	}
	return records
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if reader, err = gzip.NewReader(file); err != nil {
			return "", err
		}
	}
	text, err := io.ReadAll(reader)
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// parseScript returns the records that apply to engineName.
func parseScript(text string) ([]record, error) {
	var records []record
	lines := append(strings.Split(text, "\n"), "")
	skip := false
	for i := 0; i < len(lines); i++ {
		words := strings.Fields(lines[i])
		switch {
		case len(words) == 0:
			skip = false
		case strings.HasPrefix(words[0], "#"), words[0] == "hash-threshold":
		case words[0] == "halt":
			if !skip {
				return records, nil
			}
		case len(words) > 1 && (words[0] == "skipif" || words[0] == "onlyif"):
			skip = skip || (words[1] == engineName) == (words[0] == "skipif")
		case len(words) > 1 && (words[0] == "statement" || words[0] == "query"):
			body := lines[i+1 : i+slices.Index(lines[i:], "")]
			if !skip {
				records = append(records, newRecord(i+1, words, body))
			}
			i += len(body)
		default:
			return nil, fmt.Errorf("%d: not a record: %s", i+1, lines[i])
		}
	}
	return records, nil
}

func newRecord(line int, header, body []string) record {
	r := record{line: line, header: header}
	if divider := slices.Index(body, "----"); divider >= 0 {
		body, r.expected = body[:divider], body[divider+1:]
	}
	r.sql = strings.Join(body, "\n")
	return r
}
