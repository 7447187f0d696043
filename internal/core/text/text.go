// Package text fits messages into the fields that carry them.
package text

import "strings"

const ellipsis = "…"

// Clip returns valid UTF-8 of at most limit bytes, which ends in an ellipsis if the message was longer.
func Clip(message string, limit int) string {
	if len(message) <= limit {
		return strings.ToValidUTF8(message, "")
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}
