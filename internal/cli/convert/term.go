package convert

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// term is CEL that yields a string.
type term struct {
	// cel is empty for a constant, which is text.
	cel, text string
	// compound is true if cel needs brackets in front of a method.
	compound bool
}

func constant(text string) term { return term{text: text} }

func celf(format string, args ...any) term { return term{cel: fmt.Sprintf(format, args...)} }

func (t term) isConstant() bool { return t.cel == "" }

// String prefers single quotes, which YAML need not escape.
func (t term) String() string {
	if !t.isConstant() {
		return t.cel
	}
	quoted := strconv.Quote(t.text)
	if strings.Contains(t.text, "'") {
		return quoted
	}
	return "'" + quoted[1:len(quoted)-1] + "'"
}

// call calls a method of the string.
func (t term) call(format string, args ...any) term {
	if t.compound {
		t = celf("(%s)", t)
	}
	return celf("%s.%s", t, fmt.Sprintf(format, args...))
}

func concat(terms ...term) term {
	var joined []term
	for _, t := range terms {
		switch last := len(joined) - 1; {
		case t == constant(""):
		case last >= 0 && joined[last].isConstant() && t.isConstant():
			joined[last].text += t.text
		default:
			joined = append(joined, t)
		}
	}
	switch len(joined) {
	case 0:
		return constant("")
	case 1:
		return joined[0]
	}
	parts := make([]string, len(joined))
	for i, t := range joined {
		parts[i] = t.String()
	}
	return term{cel: strings.Join(parts, " + "), compound: true}
}

// wholeValue has the patterns that capture a whole line.
var wholeValue = regexp.MustCompile(`^\^?\(\.[*+]\)\$?$`)

// apply translates the substitutions that need no regular expression, since our CEL can only match one.
func (s substitution) apply(value term) (term, error) {
	if s.Pattern == "" {
		return constant(s.Replacement), nil
	}
	pattern, err := regexp.Compile(s.Pattern)
	if err != nil {
		return term{}, err
	}
	if wholeValue.MatchString(s.Pattern) {
		const hole = "\x00"
		var parts []term
		for _, text := range strings.Split(pattern.ReplaceAllString(hole, s.Replacement), hole) {
			parts = append(parts, value, constant(text))
		}
		replaced := concat(parts[1:]...)
		if replaced == value || pattern.MatchString("") {
			return replaced, nil
		}
		return celf("(%s == '' ? '' : %s)", value, replaced), nil
	}
	// An anchored pattern can have a complete prefix too.
	if literal, complete := pattern.LiteralPrefix(); complete && slices.Equal(pattern.FindStringIndex("\x00"+literal+"\x00"), []int{1, 1 + len(literal)}) {
		return value.call("replace(%s, %s)", constant(literal), constant(pattern.ReplaceAllString(literal, s.Replacement))), nil
	}
	return term{}, errors.New("only a pattern that is plain text or (.*) translates; write this one in CEL")
}
