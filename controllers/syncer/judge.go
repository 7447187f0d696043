package syncer

import (
	"cmp"
	"context"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
)

// judge reports on a copy that equals its entry.
func (a *attempt) judge() {
	if !a.Desired.Dispute.IsZero() {
		a.dispute()
		return
	}
	verdict := a.Result.Copy.Verdict
	if a.Desired.Rule.Passive {
		verdict = health.Verdict{Health: v1alpha1.Healthy, Seen: true}
	}
	returned, known := a.returnProblem()
	if !known {
		a.ComeBack(a.Queue.Remind)
		return
	}
	a.Result.Current = verdict.Seen
	if returned.Health.Severity() > verdict.Health.Severity() {
		a.Warn(returned.Health, returned.Problem)
		return
	}
	var p problem.Problem
	if verdict.Message != "" { // it is made from the status, which a tenant gets too
		p = problem.Problem{Reason: string(verdict.Health), Message: verdict.Message, Hint: a.Result.Copy.Hint}.Public()
	}
	if verdict.Health != v1alpha1.Healthy {
		p = a.withWorstPod(p)
	}
	if verdict.Health == v1alpha1.Failed && verdict.Finished && bundle.RunsAnew(a.Desired.Entry) {
		p = p.WithHint("find the cause with <describe copy>, and to run it again, make any change to this hook, such as a new annotation: <edit source>")
	}
	a.Say(verdict.Health, p)
	a.Memory.Warned = ""
}

// dispute reports outputs that differ. They also do so while an edit has reached only some of the plans
// that share an object, so a new dispute counts only if it outlasts the planner's work.
func (a *attempt) dispute() {
	last, _ := a.Results.Get(a.ID)
	known := last != nil && last.Health == v1alpha1.Conflict
	if known || a.Planned() && !cmp.Or(a.Rendered(a.ID), &plan.Item{}).Dispute.IsZero() {
		a.Warn(v1alpha1.Conflict, state.Private(a.Desired.Dispute))
	} else {
		a.ComeBack(a.Queue.Postpone)
	}
}

// returnProblem says what keeps the copy's related objects from the hub. After a restart, that is unknown until they have been looked at.
func (a *attempt) returnProblem() (found state.Finding, known bool) {
	if a.Desired.Rule.Passive {
		return found, true
	}
	byTarget, _ := a.w.ReturnProblems.Get(a.Plan.Source)
	found, known = byTarget[a.Name]
	return found, known || a.Warm() || a.Result.Copy.Source != a.Plan.Source ||
		!slices.ContainsFunc(a.Plan.Returns, func(back plan.Return) bool { return back.On == a.Name && back.Copy == a.ID })
}

// rejudge reads the copy again if its verdict came from other expressions, and reports whether it is now right.
func (a *attempt) rejudge(ctx context.Context) bool {
	if a.Result.Copy.JudgedBy == state.ExpressionsOf(a.Desired) {
		return true
	}
	obj, _ := a.endpoint.Get(ctx, a.resource, a.ID.Namespace, a.ID.Name)
	if obj != nil {
		a.Result.Copy = a.Take(obj, a.resource)
	}
	return obj != nil
}
