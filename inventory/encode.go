package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSimpleKey stays below the 1024 characters within which YAML must find a key's colon.
const maxSimpleKey = 1000

// leadingKeys come first wherever they occur, because they say what the rest is about.
var leadingKeys = map[string]int{"apiVersion": -6, "kind": -5, "metadata": -4, "name": -3, "namespace": -2, "labels": -1}

// numberLike matches all that some version of YAML reads as a number or a time, and a little more.
var numberLike = regexp.MustCompile(`^[-+.0-9][-+.,:_ 0-9a-fA-FoOxXtTzZ]*$`)

// encoder writes decoded JSON as YAML. The libraries give up on a block at the first trailing space
// or emoji, and an upgrade that changed their layout would put every file up for review.
type encoder struct {
	bytes.Buffer
	depth   int
	tooDeep bool
}

// mapping writes the first key where the output stands, and the others at column.
func (e *encoder) mapping(fields map[string]any, column int) {
	keys := slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(leadingKeys[a], leadingKeys[b]), cmp.Compare(a, b))
	})
	for i, key := range keys {
		if i > 0 {
			e.indent(column)
		}
		if text := inline(key); len(text) <= maxSimpleKey {
			e.WriteString(text)
		} else {
			e.WriteString("? " + text + "\n")
			e.indent(column)
		}
		e.WriteByte(':')
		e.value(fields[key], column, false)
	}
}

func (e *encoder) sequence(items []any, column int) {
	for i, item := range items {
		if i > 0 {
			e.indent(column)
		}
		e.WriteByte('-')
		e.value(item, column, true)
	}
}

// value writes what follows a key or a dash at column, up to the end of its last line.
func (e *encoder) value(value any, column int, afterDash bool) {
	e.depth++
	defer func() { e.depth-- }()
	if e.depth > maxDepth {
		e.tooDeep = true
		return
	}
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	text, _ := value.(string)
	if afterDash || len(fields)+len(items) == 0 {
		e.WriteByte(' ')
	} else {
		e.WriteByte('\n')
		e.indent(column + 2)
	}
	switch {
	case len(fields) > 0:
		e.mapping(fields, column+2)
	case len(items) > 0:
		e.sequence(items, column+2)
	case fitsBlock(text):
		e.block(text, column+2)
	default:
		e.WriteString(oneLine(value))
		e.WriteByte('\n')
	}
}

func (e *encoder) block(text string, column int) {
	e.WriteByte('|')
	if strings.ContainsAny(text[:1], " \t\n") {
		e.WriteByte('2') // the first line does not show the indentation
	}
	text, endsLine := strings.CutSuffix(text, "\n")
	if !endsLine {
		e.WriteByte('-')
	} else if strings.HasSuffix(text, "\n") {
		e.WriteByte('+')
	}
	e.WriteByte('\n')
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			e.indent(column)
		}
		e.WriteString(line)
		e.WriteByte('\n')
	}
}

func (e *encoder) indent(column int) {
	for range column {
		e.WriteByte(' ')
	}
}

func oneLine(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "{}"
	case []any:
		return "[]"
	case string:
		return inline(v)
	case json.Number:
		// YAML 1.1 knows a float by its point.
		if v == "-0" {
			return "-0.0"
		} else if !strings.Contains(string(v), ".") {
			return strings.Replace(string(v), "e", ".0e", 1)
		}
	}
	return fmt.Sprint(value)
}

// fitsBlock is false for text with invisible characters, which a reviewer should see as escapes.
func fitsBlock(text string) bool {
	return strings.Contains(text, "\n") && strings.TrimSpace(text) != "" &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && invisible(r) })
}

func inline(text string) string {
	switch {
	case strings.ContainsFunc(text, invisible):
		return strconv.Quote(text) // for valid UTF-8, Go's escapes are also YAML's
	case needsNoQuotes(text):
		return text
	case strings.ContainsAny(text, `"\`):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return `"` + text + `"`
}

func invisible(r rune) bool { return !strconv.IsPrint(r) }

func needsNoQuotes(text string) bool {
	word := strings.TrimLeft(text, "-.")
	first, _ := utf8.DecodeRuneInString(word)
	switch {
	case len(text)-len(word) > 2, !unicode.IsLetter(first) && !strings.ContainsRune("0123456789/_$", first):
		return false
	case strings.HasSuffix(text, " "), strings.HasSuffix(text, ":"), strings.Contains(text, ": "), strings.Contains(text, " #"):
		return false
	case len(word) <= len("false") && slices.Contains(keywords, strings.ToLower(word)):
		return false
	}
	return !numberLike.MatchString(text)
}

var keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null", "inf", "nan"}
