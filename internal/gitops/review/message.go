package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	trailerSet    = "SyncSet"
	trailerTarget = "SyncTarget"
	trailerHub    = "Hub"
	// maxListed bounds the objects in a message. The diff has them all.
	maxListed = 200
)

var verbs = []verb{update, add, remove}

// message words a commit. It sorts changes.
func message(hub string, targets []string, changes []change) string {
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.target, b.target), slices.Index(verbs, a.verb)-slices.Index(verbs, b.verb), a.id.Compare(b.id))
	})
	counts, syncSets, changed := map[verb]int{}, sets.New[string](), sets.New[string]()
	for _, c := range changes {
		counts[c.verb]++
		syncSets.Insert(c.syncSets...)
		changed.Insert(c.target)
	}
	if len(changes) == 0 {
		changed.Insert(targets...)
	}
	targets = sets.List(changed)

	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", subject(targets, counts))
	for _, c := range changes[:min(len(changes), maxListed)] {
		line := fmt.Sprintf("%s %s", c.verb, c.id)
		if len(targets) > 1 {
			line += " on " + c.target
		}
		fmt.Fprintf(&text, "- %s\n", plain(line+": "+c.why))
	}
	if len(changes) > maxListed {
		fmt.Fprintf(&text, "- and %d more\n", len(changes)-maxListed)
	}
	if len(changes) > 0 {
		text.WriteString("\n")
	}
	for _, name := range sets.List(syncSets) {
		fmt.Fprintf(&text, "%s: %s\n", trailerSet, plain(name))
	}
	for _, name := range targets {
		fmt.Fprintf(&text, "%s: %s\n", trailerTarget, name)
	}
	fmt.Fprintf(&text, "%s: %s\n", trailerHub, hub)
	return text.String()
}

func subject(targets []string, counts map[verb]int) string {
	who := strings.Join(targets, ", ")
	if len(targets) > 3 {
		who = fmt.Sprintf("%d targets", len(targets))
	}
	var parts []string
	for _, v := range verbs {
		if counts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", v, counts[v]))
		}
	}
	return who + ": " + cmp.Or(strings.Join(parts, ", "), "start the inventory")
}

// plain keeps a name from starting a line of its own, or from steering a terminal.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

func trailers(message, key string) []string {
	var values []string
	for line := range strings.Lines(message) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), key+": "); ok {
			values = append(values, value)
		}
	}
	return values
}
