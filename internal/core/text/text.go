// Package text fits messages into the fields that carry them.
package text

import (
	"strconv"
	"strings"
)

const ellipsis = "…"

// Clip returns valid UTF-8 of at most limit bytes, which ends in an ellipsis if the message was longer.
func Clip(message string, limit int) string {
	if len(message) <= limit {
		return strings.ToValidUTF8(message, "")
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}

// Printable keeps a name from starting a line of its own, or from steering a terminal.
func Printable(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return name
	}
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}
