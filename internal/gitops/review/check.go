package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/inventory"
)

// Trial is what a dry run of one proposed change has shown.
type Trial struct {
	// Entry is what was tried, or nil for a removal.
	Entry  *inventory.Entry
	Result v1alpha1.CheckResult
	// Why gives the cause unless it passed. On a trial that passed, it says why nothing could be tried yet.
	Why string
}

const maxDetails = 20

// askForTrials has Proposing follow the proposals. One that passed before a restart is not tried again.
func (d *directory) askForTrials() {
	unpassed := map[inventory.ID]*inventory.Entry{}
	for _, p := range d.status.Proposals {
		for _, c := range d.proposals[p.Branch].changesOf(d.target) {
			if !passed(p) {
				unpassed[c.id] = c.entry
			}
		}
	}
	d.update(func(g *GitState) {
		for _, id := range g.Proposing.Keys() {
			if c, pending := d.pending[id]; !pending || d.declined.cover(c) {
				g.Proposing.Delete(id)
			}
		}
		for id, entry := range unpassed {
			g.Proposing.Set(id, entry)
		}
	})
}

func passed(p v1alpha1.Proposal) bool {
	return p.Check != nil && p.Check.Result == v1alpha1.CheckPassed
}

// check sums up the trials of each proposal, and reports whether one is under way.
func (d *directory) check() (open bool) {
	for i, p := range d.status.Proposals {
		changes := d.proposals[p.Branch].changesOf(d.target)
		if passed(p) || len(changes) == 0 {
			continue
		}
		check, complete := summarize(changes, d.gitState.Trials.Get)
		if complete || p.Check == nil { // a restart is no news
			d.status.Proposals[i].Check = check
		}
		open = open || !complete
	}
	return open
}

// summarize also reports whether each change has had its trial.
func summarize(changes []change, trialOf func(inventory.ID) (Trial, bool)) (_ *v1alpha1.Check, complete bool) {
	lines := map[v1alpha1.CheckResult][]string{}
	for _, c := range changes {
		trial, ok := trialOf(c.id)
		if !ok || !trial.Entry.Equal(c.entry) {
			return &v1alpha1.Check{Result: v1alpha1.CheckPending, Message: "the dry run has yet to end"}, false
		}
		if trial.Why != "" {
			lines[trial.Result] = append(lines[trial.Result], text.Clip(fmt.Sprintf("%s: %s", c.id, trial.Why), 1024))
		}
	}
	for list := range maps.Values(lines) {
		slices.Sort(list)
	}
	refused, unanswered, untried := lines[v1alpha1.CheckFailed], lines[v1alpha1.CheckPending], lines[v1alpha1.CheckPassed]
	check := &v1alpha1.Check{Result: v1alpha1.CheckPassed, Message: fmt.Sprintf("%d of %d accepted in a dry run", len(changes)-len(untried), len(changes))}
	switch {
	case len(refused) > 0:
		check.Result, check.Message = v1alpha1.CheckFailed, fmt.Sprintf("%d of %d refused: %s", len(refused), len(changes), refused[0])
	case len(unanswered) > 0:
		check.Result, check.Message = v1alpha1.CheckPending, fmt.Sprintf("%d of %d unanswered: %s", len(unanswered), len(changes), unanswered[0])
	case len(untried) > 0:
		check.Message += fmt.Sprintf(", and %d cannot be tried yet", len(untried))
	}
	details := slices.Concat(refused, untried)
	check.Details = details[:min(len(details), maxDetails)]
	return check, true
}

// joinChecks is the worst of the checks that several targets have made of one branch.
func joinChecks(branch string, directories []*directory) v1alpha1.Check {
	order := []v1alpha1.CheckResult{v1alpha1.CheckPassed, v1alpha1.CheckPending, v1alpha1.CheckFailed}
	joint := v1alpha1.Check{Result: v1alpha1.CheckPassed}
	var messages []string
	for _, d := range directories {
		check := cmp.Or(d.proposal(branch).Check, &v1alpha1.Check{Result: v1alpha1.CheckPending})
		if slices.Index(order, check.Result) > slices.Index(order, joint.Result) {
			joint.Result, messages = check.Result, nil
		}
		if check.Result == joint.Result {
			messages = append(messages, d.target+": "+check.Message)
		}
		for _, line := range check.Details {
			joint.Details = append(joint.Details, d.target+": "+line)
		}
	}
	joint.Message = strings.Join(messages, "; ")
	return joint
}
