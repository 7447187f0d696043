package apply

import (
	"slices"
	"strings"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/inventory"
)

const replicas = "/spec/replicas"

// goal is an entry, as one hub would have it on a target.
type goal struct {
	hub   Hub
	entry *inventory.Entry
}

func (h Hub) desired(entry *inventory.Entry, created bool) *unstructured.Unstructured {
	obj := entry.Object()
	ssautils.RemoveCABundleFromCRD(obj)
	return h.mark(obj, entry, created)
}

func (g goal) object() *unstructured.Unstructured { return g.hub.desired(g.entry, false) }

func (g goal) ignores(pointer string) bool { return within(pointer, g.entry.Policy.Ignore) }

// leaves reports whether f is for others to decide, whoever holds it.
func (g goal) leaves(f field) bool {
	holdsIgnored := func(pointer string) bool { return strings.HasPrefix(pointer, f.pointer+"/") } // an atomic value cannot be parted
	return f.leaf && !f.stated && slices.ContainsFunc(g.entry.Policy.Ignore, holdsIgnored) ||
		g.ignores(f.pointer) || f.pointer == replicas && !f.stated || f.keys[0] == "f:status"
}

// lost returns the fields of the entry that we no longer hold, and the lists whose items have changed places.
func (g goal) lost(c *Copy) []string {
	desired, ours := g.object(), c.own()
	lost := slices.DeleteFunc(ours.Fields.lacks(desired), func(pointer string) bool { return g.ignores(pointer) && pointer != unfinished })
	if len(lost) == 0 {
		return slices.DeleteFunc(ours.reordered(desired), g.ignores)
	}
	return lost
}
