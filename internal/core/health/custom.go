package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
)

// judge applies the dialect's signs, and then the general rule: the worst that the status says.
// Conditions that state a generation below the given one are stale.
func (d *dialect) judge(o object, generation int64) finding {
	if !o.reported() && !d.silent {
		return finding{v1alpha1.Progressing, "Its controller has not written a status; if none will, set health.current in the SyncSet"}
	}
	if f := cmp.Or(firstSign(d.signs, o), firstSign(commonSigns, o)); f.health != "" {
		return f
	}
	phase, unknown := phaseOf(o)
	var said finding
	parts := partsOf(o)
	for _, p := range parts {
		f := d.weigh(p.conditions, generation, phase.health == v1alpha1.Progressing)
		said = worse(said, finding{f.health, p.label + f.message})
	}
	said = worse(said, phase)
	if !slices.ContainsFunc(o.conditions(), func(c condition) bool { return c.isTrue() && isSummary(c) }) {
		said = worse(said, firstSign(lastSigns, o))
	}
	vouches := func(c condition) bool { return c.isTrue() && d.roleOf(c) == role{polarity: good} }
	if phase.health == "" && !o.flag("status", "ready") && !slices.ContainsFunc(o.conditions(), vouches) {
		said = worse(said, unknown)
	}
	return worse(worse(said, d.awaitedParent(o)), d.awaitedCondition(parts))
}

// worse returns the first of two equally bad findings.
func worse(a, b finding) finding {
	if b.health != "" && (a.health == "" || b.health.Severity() > a.health.Severity()) {
		return b
	}
	return a
}

// weigh judges one list of conditions. busy says that something is known to be under way.
func (d *dialect) weigh(all conditions, generation int64, busy bool) finding {
	if ready := all.get("Ready"); ready.isTrue() && ready.generation != 0 && !ready.before(generation) {
		// Nobody may ever come back to what an earlier generation left behind.
		all = slices.DeleteFunc(slices.Clone(all), func(c condition) bool { return c.before(generation) })
	}
	var summary finding
	for _, c := range all {
		if isSummary(c) && c.isTrue() {
			summary = cmp.Or(summary, finding{v1alpha1.Healthy, c.String()})
		}
		busy = busy || d.roleOf(c).polarity == passing && underWay(c) && !strings.Contains(c.reason, "Retry")
	}
	var ofSummaries, ofOthers finding
	for _, c := range all {
		r := d.roleOf(c)
		switch {
		case summary.health == "":
		case r.partial && (r.polarity == failing || r.polarity == ailing) && c.isTrue() && !c.minor() && !c.before(generation):
			r.polarity = ailing // it works, but not in every aspect
		case r.partial, r.polarity != good && !c.isTrue() && !c.isFalse():
			continue
		}
		f := finding{r.healthOf(c, busy), c.String()}
		if c.before(generation) && f.health != "" && (f.health != v1alpha1.Healthy || !r.partial) {
			f = finding{v1alpha1.Progressing, c.name + " is of an earlier generation"}
		}
		if isSummary(c) {
			ofSummaries = worse(ofSummaries, f)
		} else {
			ofOthers = worse(ofOthers, f)
		}
	}
	return worse(ofSummaries, ofOthers)
}

func (d *dialect) roleOf(c condition) role {
	if slices.Contains(d.heeds, c.name) {
		return role{polarity: good}
	}
	r := roleOf(c.name)
	r.partial = r.partial || r.polarity == informational || c.minor()
	return r
}

// healthOf is empty for a condition that says nothing either way.
func (r role) healthOf(c condition, busy bool) v1alpha1.Health {
	switch {
	case r.polarity == good:
		return healthOfGood(c, busy)
	case r.polarity == informational:
		if c.isFalse() && failureReason.MatchString(c.reason) && !denial.MatchString(c.reason) {
			return v1alpha1.Degraded
		}
	case r.polarity == passing:
		if underWay(c) {
			return v1alpha1.Progressing
		}
		if c.reason == "ProgressDeadlineExceeded" {
			return v1alpha1.Failed
		}
	case c.isFalse():
	case !c.isTrue():
		return v1alpha1.Progressing
	case r.polarity == failing:
		return v1alpha1.Failed
	default:
		return v1alpha1.Degraded
	}
	return ""
}

func healthOfGood(c condition, busy bool) v1alpha1.Health {
	switch {
	case c.isTrue():
		return v1alpha1.Healthy
	case c.status == "Degraded":
		return v1alpha1.Degraded
	case !c.isFalse():
		return v1alpha1.Progressing
	case c.severity == "Error", failureReason.MatchString(c.reason):
		return v1alpha1.Failed
	case busy, c.severity == "Info", waitingReason.MatchString(c.reason), strings.Contains(c.name, "Complete"):
		return v1alpha1.Progressing
	default:
		return v1alpha1.Degraded
	}
}

func underWay(c condition) bool {
	finished := c.name == "Progressing" && finishedReason.MatchString(c.reason) && !denial.MatchString(c.reason)
	return c.isTrue() && !finished
}

// phaseFields are where a status sums itself up in a word.
var phaseFields = []string{"status.phase", "status.state", "status.status", "status.health", "status.health.status"}

// phaseOf returns what the phases say, and what to say if a phase of unknown meaning is all there is.
func phaseOf(o object) (known, unknown finding) {
	for _, path := range phaseFields {
		phase := o.text(strings.Split(path, ".")...)
		switch health := healthOfPhase(phase); {
		case health != "":
			known = worse(known, finding{health, describe(path, phase)})
		case phase != "":
			unknown = finding{v1alpha1.Progressing, describe(path, phase) + ", which is not known to be healthy; if it is, set health.current in the SyncSet"}
		}
	}
	return known, unknown
}

func (d *dialect) awaitedCondition(parts []part) finding {
	stated := func(p part) bool {
		return slices.ContainsFunc(p.conditions, func(c condition) bool { return slices.Contains(d.awaits, c.name) })
	}
	if len(d.awaits) == 0 || slices.ContainsFunc(parts, stated) {
		return finding{}
	}
	return finding{v1alpha1.Progressing, fmt.Sprintf("It has no %s condition yet", strings.Join(d.awaits, " or "))}
}

// lags reports whether the status as a whole describes an earlier generation.
func (d *dialect) lags(o object) bool {
	generation, ready := o.GetGeneration(), o.condition("Ready")
	observed, stated := o.generation("status", "observedGeneration")
	if ready.generation != 0 {
		// Some controllers advance status.observedGeneration only on success.
		return ready.before(generation) || ready.isTrue() && stated && observed < generation
	}
	if stated {
		return observed < generation
	}
	var newest condition
	for _, p := range partsOf(o) {
		for _, c := range p.conditions {
			newest.generation = max(newest.generation, c.generation)
		}
	}
	return newest.before(generation)
}
