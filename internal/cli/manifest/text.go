package manifest

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// toText returns UTF-8 with plain line ends and no byte-order mark.
func toText(data []byte) (string, error) {
	if order, ok := utf16Order(data); ok {
		var err error
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", faultAt(1, "the file is not valid UTF-16; save it as UTF-8")
		}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	// Files that were joined have a mark at the start of each.
	text = strings.ReplaceAll(strings.TrimLeft(text, "\uFEFF"), "\n\uFEFF", "\n")

	number := 0
	for line := range strings.Lines(text) {
		number++
		switch {
		case !utf8.ValidString(line):
			return "", faultAt(number, "this is neither UTF-8 nor UTF-16; save the file as UTF-8")
		case strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }):
			return "", faultAt(number, "there is a control character; remove it, and save the file as plain text in UTF-8")
		}
	}
	return text, nil
}

// utf16Order goes by the byte-order mark, or else by the zero in a first character that is ASCII.
func utf16Order(data []byte) (order unicode.Endianness, ok bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, data[0] == 0xFF && data[1] == 0xFE || data[1] == 0
}
