package action

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deltasql/deltasql/objectstore"
)

// EncodePath turns a path relative to the table's root into the form that the log holds.
func EncodePath(relative string) string {
	// A colon in the first segment would be read as the end of a scheme.
	return strings.ReplaceAll(escapePath(relative), ":", "%3A")
}

// AbsolutePath is how the log names a file of another table. It is Hadoop's spelling, because
// Spark matches such paths as text, and knows S3 only as s3a.
func AbsolutePath(at objectstore.Location) string {
	if prefix := at.Kind().HadoopPrefix; prefix != "" {
		return prefix + at.Bucket() + escapePath(at.Path())
	}
	return at.URI()
}

// escapePath escapes what java.net.URI does, and no more.
func escapePath(path string) string {
	var escaped []byte
	for len(path) > 0 {
		c, size := utf8.DecodeRuneInString(path)
		if c == utf8.RuneError && size == 1 || unicode.IsControl(c) || unicode.IsSpace(c) || strings.ContainsRune("\"#%<>?[\\]^`{|}", c) {
			for i := range size {
				escaped = fmt.Appendf(escaped, "%%%02X", path[i])
			}
		} else {
			escaped = append(escaped, path[:size]...)
		}
		path = path[size:]
	}
	return string(escaped)
}

// CanonicalPath gives one spelling to the ways in which a log can name the same file.
func CanonicalPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "file:"); ok {
		path = "/" + strings.TrimLeft(rest, "/")
	} else {
		path = objectstore.Unalias(path)
	}
	if strings.IndexByte(path, '%') >= 0 {
		if decoded, err := url.PathUnescape(path); err == nil {
			return decoded
		}
	}
	return path
}

// NullPartitionFolder stands for NULL in the name of a partition's folder.
const NullPartitionFolder = "__HIVE_DEFAULT_PARTITION__"

// EscapeFolderName escapes a partition column's name or value as Hive and Spark do.
func EscapeFolderName(text string) string {
	var escaped []byte
	for i := range len(text) {
		if c := text[i]; c < ' ' || strings.IndexByte("\x7f\"#%'*/:=?\\{[]^", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}
