package manifest

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseYAML hands over each document as it is parsed, since nodes take many times the memory of their text.
func parseYAML(text string, visit func(*yaml.Node) error) error {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explain(err, text)
		}
		for _, root := range document.Content {
			if err := visit(root); err != nil {
				return err
			}
		}
	}
}

var (
	// The library leaves out a line that is the first, or that it does not know.
	syntaxError   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
)

// explain gives a syntax error its likely cause.
func explain(err error, text string) error {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	line, problem := max(line, 1), parts[2]

	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		before, _, _ := strings.Cut(text, "*"+anchor[1])
		return faultAt(1+strings.Count(before, "\n"), "this alias has no anchor before it; add one, or put a value that starts with * in quotes")
	}
	if strings.Contains(problem, "exceeded max depth") {
		return tooDeep(line)
	}
	// The library may name the line on which the value before the tab starts.
	tab := tabbedLine(text, line)
	if tab > 0 && strings.Contains(problem, "tab character") || tab == line && strings.Contains(problem, "cannot start any token") {
		return faultAt(tab, "the line is indented with a tab, which YAML forbids; indent it with spaces")
	}
	return faultAt(line, "%s; check the indentation, quotes and brackets from here on", problem)
}

// tabbedLine returns the first line at or after from that has a tab in its indentation, or 0.
func tabbedLine(text string, from int) int {
	number := 0
	for line := range strings.Lines(text) {
		if number++; number >= from && strings.HasPrefix(strings.TrimLeft(line, " -"), "\t") {
			return number
		}
	}
	return 0
}
