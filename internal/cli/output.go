package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview"
)

// outputFormat is the flag -o.
type outputFormat struct {
	name    string
	allowed []string
}

func (f *outputFormat) register(cmd *cobra.Command, allowed ...string) {
	f.allowed = allowed
	cmd.Flags().VarP(f, "output", "o", "The output's format: "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

func (f *outputFormat) String() string { return f.name }
func (f *outputFormat) Type() string   { return "format" }

func (f *outputFormat) Set(name string) error {
	if !slices.Contains(f.allowed, name) {
		return fmt.Errorf("choose one of %s", strings.Join(f.allowed, ", "))
	}
	f.name = name
	return nil
}

func (f *outputFormat) structured() bool { return f.name == "json" || f.name == "yaml" }

// render returns value as JSON or YAML, or else what forPeople writes.
func (f *outputFormat) render(value any, out io.Writer, forPeople func(*screen)) (string, error) {
	switch f.name {
	case "json":
		data, err := json.MarshalIndent(value, "", "  ")
		return string(data) + "\n", err
	case "yaml":
		data, err := yaml.Marshal(value)
		return string(data), err
	}
	s := &screen{coloured: printers.AllowsColorOutput(out), wide: f.name == "wide"}
	forPeople(s)
	return s.String(), nil
}

// print writes what render returns.
func (f *outputFormat) print(value any, out io.Writer, forPeople func(*screen)) error {
	text, err := f.render(value, out, forPeople)
	if err == nil {
		_, err = io.WriteString(out, text)
	}
	return err
}

var inkCodes = regexp.MustCompile("\x1b\\[[0-9]+m")

// ink is the parameter of a terminal's escape sequence for colours.
type ink string

const (
	inkBold  ink = "1"
	inkFaint ink = "2"
)

var inks = map[v1alpha1.Health]ink{
	v1alpha1.Healthy: "32", v1alpha1.Progressing: "34", v1alpha1.Held: "33", v1alpha1.Degraded: "33",
	v1alpha1.Unreachable: "35", v1alpha1.Conflict: "31", v1alpha1.Failed: "31",
}

// span is text in one ink. It may be anybody's.
type span struct {
	text string
	ink  ink
}

func plainSpan(format string, args ...any) span { return span{text: fmt.Sprintf(format, args...)} }

func healthSpan(health v1alpha1.Health) span { return span{string(health), inks[health]} }

func reasonSpan(reason string) span { return span{reason, inks[overview.Gravity(reason)]} }

func readinessSpan(r overview.Readiness) span {
	if r.Ready {
		return span{r.Reason, inks[v1alpha1.Healthy]}
	}
	return reasonSpan(r.Reason)
}

// screen gathers output for people. Nothing reaches it unescaped.
type screen struct {
	strings.Builder
	coloured, wide bool
}

func (s *screen) line(spans ...span) {
	for _, sp := range spans {
		if text := harmless(sp.text); s.coloured && sp.ink != "" {
			fmt.Fprintf(s, "\x1b[%sm%s\x1b[0m", sp.ink, text)
		} else {
			s.WriteString(text)
		}
	}
	s.WriteByte('\n')
}

// cellsIn returns a table's cells in one ink, with a dash for each that is empty.
func cellsIn(ink ink, texts ...string) (row []span) {
	for _, text := range texts {
		row = append(row, span{cmp.Or(text, "-"), ink})
	}
	return row
}

// table aligns columns itself, since a tabwriter would count the colours as width.
func (s *screen) table(rows [][]span) {
	width := func(cell span) int { return utf8.RuneCountInString(harmless(cell.text)) }
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		var spans []span
		for i, cell := range row {
			spans = append(spans, cell, span{text: strings.Repeat(" ", widths[i]-width(cell)+3)})
		}
		s.line(spans[:len(spans)-1]...)
	}
}

// harmless also keeps text from forging a line, from other controls than the escape, and from reversing what follows.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, printers.EscapeTerminal(text))
}

// someOf names the first few, and counts the rest.
func someOf(names []string, few int) string {
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
