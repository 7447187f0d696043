package summary

import (
	"slices"
	"strings"
)

const (
	// conditionPromoted is the receipt: a condition that lists what has come from the targets.
	conditionPromoted = "syncset.dev/Promoted"
	receiptPrefix     = "From the targets:"
	fieldPrefix       = wholeStatus + "."
)

// receipt returns that condition where managedFields cannot tell what is ours, and someone needs to know. To write
// our conditions into an atomic list makes us the manager of all of it, and some objects have no managers at all.
func (s source) receipt(fields map[string]any, all, promoted []condition) []condition {
	if len(s.Views) == 0 && s.Fault == "" || s.keyedByType() {
		return nil
	}
	var listed []string
	for _, c := range promoted {
		listed = append(listed, c.name())
	}
	shared := slices.ContainsFunc(all, func(c condition) bool { return !slices.Contains(listed, c.name()) && s.ownerOf(c) == rivals })
	if !shared && (!s.Filtered || len(listed) == 0 && !s.untracked()) {
		return nil
	}
	for name := range fields {
		if name != fieldConditions && s.untracked() {
			listed = append(listed, fieldPrefix+name)
		}
	}
	slices.Sort(listed)
	message := strings.Join(slices.Insert(listed, 0, receiptPrefix), " ")
	return []condition{s.dated(condition{"type": conditionPromoted, "status": isTrue, "reason": "Listed", "message": message})}
}

// keyedByType is false until the list has been written once.
func (s source) keyedByType() bool {
	return slices.ContainsFunc(conditionsOf(s.present), func(c condition) bool { return s.owners.of(pathOf(c.name())...) != nobody })
}

// listedIn reads the receipt, if the status has one.
func listedIn(status map[string]any) (listed []string, receipted bool) {
	list, receipted := strings.CutPrefix(find(conditionsOf(status), conditionPromoted).text("message"), receiptPrefix)
	return strings.Fields(list), receipted
}
