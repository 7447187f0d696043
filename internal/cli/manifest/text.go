package manifest

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toText returns UTF-8 with plain line ends and no byte-order mark.
func toText(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", faultAt(1, "the file is not valid UTF-16; save it as UTF-8")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	// Files that were joined have a mark at the start of each.
	text = strings.ReplaceAll(strings.TrimLeft(text, "\uFEFF"), "\n\uFEFF", "\n")

	number := 0
	for line := range strings.Lines(text) {
		number++
		switch {
		case strings.ContainsRune(line, 0):
			return "", faultAt(number, "there is a zero byte, as in UTF-16 without a byte-order mark; save the file as UTF-8")
		case !utf8.ValidString(line):
			return "", faultAt(number, "this is neither UTF-8 nor UTF-16; save the file as UTF-8")
		case strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }):
			return "", faultAt(number, "there is a control character; remove it, and save the file as plain text in UTF-8")
		}
	}
	return text, nil
}
