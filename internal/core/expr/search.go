package expr

import (
	"io"
	"regexp"
	"regexp/syntax"
	"sync"
	"unicode/utf8"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types/ref"
)

const (
	// statesPerUnit is for one state of a regular expression on one character.
	statesPerUnit = 50
	// maxPattern bounds what is parsed: three bytes, as in \pL, can stand for thousands.
	maxPattern = 4096
	// negligible is a cost that is not worth the trouble of knowing better.
	negligible cost = 20
)

// searching prices a call of a regular expression. One that is written out is compiled only once.
func searching(operand ast.Expr, all bool) price {
	if operand.Kind() == ast.LiteralKind {
		p := newPattern(text(operand.AsLiteral()))
		return func(o []ref.Val) cost { return p.search(text(o[0]), all) }
	}
	return func(o []ref.Val) cost {
		p := newPattern(text(o[1]))
		return length(o[1]) + p.states + p.ranges/comparedPerUnit + p.search(text(o[0]), all)
	}
}

type pattern struct {
	states, ranges cost
	// resumed matches one character ahead of the pattern, so that ^ and \b see where a search goes on.
	plain, resumed func() (*regexp.Regexp, error)
}

func newPattern(source string) pattern {
	once := func(source string) func() (*regexp.Regexp, error) {
		return sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(source) })
	}
	p := pattern{plain: once(source), resumed: once(`(?s:.)(?:` + source + `)`)}
	if len(source) > maxPattern {
		p.states = unaffordable
	} else if parsed, err := syntax.Parse(source, syntax.Perl); err == nil { // otherwise the call fails, and says why
		p.count(parsed, 1)
	}
	return p
}

func (p *pattern) count(re *syntax.Regexp, times cost) {
	p.states += times
	if re.Op == syntax.OpLiteral {
		p.states += times * cost(len(re.Rune)-1)
	}
	p.ranges += cost(len(re.Rune))
	for _, sub := range re.Sub {
		p.count(sub, times*cost(max(re.Min, re.Max, 1)))
	}
}

// search is the cost of finding the first match, or all. Each search may read to the end, but few do,
// so a long text gets a trial run that counts what is read.
func (p pattern) search(text string, all bool) cost {
	if p.states > costLimit/10 { // a state takes a hundred bytes
		return unaffordable
	}
	read := cost(len(text))
	if all {
		read *= min(read, unaffordable)
	}
	worst := 1 + min(read, costLimit*statesPerUnit)*p.states/statesPerUnit
	if worst <= negligible {
		return worst
	}
	trial, matches := &rationed{left: costLimit * statesPerUnit, each: p.states + 1}, cost(0)
	for compile := p.plain; text != "" && trial.left > 0; compile = p.resumed {
		re, err := compile()
		if err != nil {
			return worst
		}
		trial.text = text
		found := re.FindReaderIndex(trial)
		if found == nil || !all {
			break
		}
		_, last := utf8.DecodeLastRuneInString(text[:found[1]])
		next := found[1] - last
		if next == 0 && matches > 0 { // an empty match
			_, next = utf8.DecodeRuneInString(text)
		}
		text, matches = text[next:], matches+1
	}
	return unaffordable - trial.left/statesPerUnit + matches
}

// rationed ends its text early once nothing is left.
type rationed struct {
	text       string
	left, each cost
}

func (r *rationed) ReadRune() (rune, int, error) {
	if r.text == "" || r.left <= 0 {
		return 0, 0, io.EOF
	}
	c, size := utf8.DecodeRuneInString(r.text)
	r.text, r.left = r.text[size:], r.left-r.each
	return c, size, nil
}
