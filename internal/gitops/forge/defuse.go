package forge

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// joiner cannot be seen, and is part of no name, number or syntax.
const joiner = "\u2060"

// fuses each have two groups, which mean something to a forge only while they touch. Closing keywords need
// no rule, since they do nothing without a reference.
var fuses = []*regexp.Regexp{
	// Mentions, references, mail addresses, images, entities and HTML.
	regexp.MustCompile(`([@#!~%&$<])([^ \x{2060}])`),
	// Commands to CI, and GitLab's wiki links and references in brackets. An index is neither.
	regexp.MustCompile(`(\[)([^0-9\x{2060}])`),
	regexp.MustCompile(`(\])([(\[:])`),
	regexp.MustCompile(`(:)(//)`),
	regexp.MustCompile(`(?i)(www)(\.)`),
	regexp.MustCompile(`(?i)(\bg[hl]-)([0-9])`),
	// Keys of Jira and other trackers.
	regexp.MustCompile(`([A-Z][A-Z0-9_]+-)([0-9])`),
	regexp.MustCompile(`(\*)(iteration:)`),
	regexp.MustCompile(`(?i)(skip-)(checks)`),
	// Markdown would drop the backslash, and so complete one of the above.
	regexp.MustCompile(`(\\)([-./:_])`),
	// A fence of code, which would swallow the lines that follow or end the block around them.
	regexp.MustCompile("(`)(`)"),
	// A quick action.
	regexp.MustCompile(`^( *)(/)`),
}

// Defuse makes a user's text one line from which no forge takes a mention, a reference, a link or a command.
// Apply it once: a second time would escape what the first has inserted.
func Defuse(text string) string {
	text = escape(text)
	for _, fuse := range fuses {
		for fuse.MatchString(text) { // matches may overlap
			text = fuse.ReplaceAllString(text, "${1}"+joiner+"${2}")
		}
	}
	return text
}

func escape(text string) string {
	var line strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		part := text[:size]
		if !strconv.IsPrint(c) || !utf8.ValidString(part) {
			part = strings.Trim(strconv.Quote(part), `"`)
		}
		line.WriteString(part)
		text = text[size:]
	}
	return line.String()
}
