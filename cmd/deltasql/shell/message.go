package shell

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// printable spells out the characters that would act on a terminal.
func printable(text string) string {
	acts := func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	if !strings.ContainsFunc(text, acts) {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	var out strings.Builder
	for _, r := range text {
		if acts(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (s *shell) showMessage(severity string, message *sqlerr.Error) {
	fmt.Fprintf(s.Err, "%s: %s\n", severity, printable(message.Message))
}

func (s *shell) showAdvice(message *sqlerr.Error) {
	for line := range strings.Lines(message.Detail) {
		fmt.Fprintf(s.Err, "DETAIL: %s\n", printable(strings.TrimSpace(line)))
	}
	if message.Hint != "" {
		fmt.Fprintf(s.Err, "HINT: %s\n", printable(message.Hint))
	}
}

// showError tells of the failure of a statement that begins on a line.
func (s *shell) showError(err error, statement string, line int) {
	failure := sqlerr.From(err)
	s.showMessage("ERROR "+string(failure.Code), failure)
	// The line of a CREATE SECRET would show its keys.
	if offset := failure.Position - 1; offset >= 0 && offset <= len(statement) && sql.Redact(statement) == statement {
		s.showCaret(statement[:offset], statement[offset:], line)
	} else if line > 1 && (!s.interactive || s.includeDepth > 0) {
		fmt.Fprintf(s.Err, "LINE %d\n", line)
	}
	s.showAdvice(failure)
}

// showCaret points between two parts of a statement.
func (s *shell) showCaret(before, after string, line int) {
	const widthBefore, widthAfter = 45, 22
	label := fmt.Sprintf("LINE %d: ", line+strings.Count(before, "\n"))
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	spaced := strings.NewReplacer("\t", " ", "\r", "")
	before, after = printable(spaced.Replace(before)), printable(spaced.Replace(after))
	if excess := runewidth.StringWidth(before) - widthBefore; excess > 0 {
		before = runewidth.TruncateLeft(before, excess, ellipsis)
	}
	lead := runewidth.StringWidth(label + before)
	after = runewidth.Truncate(after, widthAfter+max(len(label)+widthBefore-lead, 0), ellipsis)
	fmt.Fprintf(s.Err, "%s%s%s\n%s^\n", label, before, after, strings.Repeat(" ", lead))
}
