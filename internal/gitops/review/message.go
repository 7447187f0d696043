package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/gitops/forge"
)

const (
	trailerSet    = "SyncSet"
	trailerTarget = "SyncTarget"
	trailerHub    = "Hub"
	// maxListed and maxListSize bound the objects in a message. The diff has them all. With the check's
	// details, a description stays below GitHub's 65,536 characters.
	maxListed, maxListSize = 200, 40_000
	maxDetailsSize         = 20_000
	maxLine                = 1024
)

var verbs = []verb{update, add, remove}

// Attribution says who last changed an object's source, and why.
type Attribution struct {
	// Manager is the field manager, and Cause the change-cause annotation or the reason of a Bundle's revision.
	Manager, Cause string
}

// message words a commit. It sorts changes, removals first.
func message(hub string, targets []string, changes []change, attribute func(change) Attribution) string {
	rank := func(c change) int { return slices.Index([]verb{remove, update, add}, c.verb) }
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.target, b.target), a.id.Compare(b.id))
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

	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n", forge.Defuse(subject(targets, counts)))
	if len(changes) > 0 {
		out.WriteString(list(len(changes), maxListSize, func(i int) string { return changes[i].line(len(targets) > 1, attribute(changes[i])) }) + "\n")
	}
	for _, name := range sets.List(syncSets) {
		fmt.Fprintf(&out, "%s: %s\n", trailerSet, forge.Defuse(name))
	}
	for _, name := range targets {
		fmt.Fprintf(&out, "%s: %s\n", trailerTarget, name)
	}
	fmt.Fprintf(&out, "%s: %s\n", trailerHub, hub)
	return out.String()
}

func (c change) line(withTarget bool, by Attribution) string {
	line := fmt.Sprintf("%s %s", c.verb, c.id)
	if withTarget {
		line += " on " + c.target
	}
	if line += ": " + c.why; c.verb == remove && len(c.syncSets) > 0 {
		line += "; it was in SyncSet " + strings.Join(c.syncSets, ", ")
	}
	if by.Manager != "" {
		line += "; last written by " + by.Manager
	}
	if by.Cause != "" {
		line += "; cause: " + by.Cause
	}
	return line
}

// list makes a list of as many of n lines of users' text as fit.
func list(n, size int, line func(int) string) string {
	var out strings.Builder
	for i := range n {
		item := "- " + text.Clip(forge.Defuse(line(i)), maxLine) + "\n"
		if i == maxListed || out.Len()+len(item) > size {
			fmt.Fprintf(&out, "- and %d more\n", n-i)
			break
		}
		out.WriteString(item)
	}
	return out.String()
}

// description words a pull request after its commit. No line of a list can end the code block around it.
func description(message string, check v1alpha1.Check) forge.Text {
	subject, rest, _ := strings.Cut(message, "\n\n")
	changes, _, _ := strings.Cut(rest, "\n\n")
	body := "Merge this to apply it. Close it to decline.\n\n```text\n" + changes + "\n```\n"
	if details := check.Details; len(details) > 0 {
		body += "\nFrom a dry run on the cluster:\n\n```text\n" + list(len(details), maxDetailsSize, func(i int) string { return details[i] }) + "```\n"
	}
	return forge.Text{Title: "Review " + subject, Body: body}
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

func trailers(message, key string) []string {
	var values []string
	for line := range strings.Lines(message) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), key+": "); ok {
			values = append(values, value)
		}
	}
	return values
}
