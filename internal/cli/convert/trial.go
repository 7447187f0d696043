package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
)

// Tenants are held to rules that the agent did not have. Those are not restated here: the planner is given a
// translation part by part, and where one makes it hold the sample, changes are tried until it does not.

// trial is a translation so far, with the changes that have been advised.
type trial struct {
	*translator
	sample sample
	spec   *v1alpha1.SyncSetSpec
	// at is where the resource is in the result.
	at string
}

type edit func(*v1alpha1.SyncSetSpec)

// try notes what would keep a resource's sources from their target, and what to set.
func (t *translator) try(at string, whole v1alpha1.SyncSetSpec, relations []relation) {
	resource := whole.Resources[0]
	r := &trial{translator: t, at: at, spec: &v1alpha1.SyncSetSpec{Source: whole.Source, Placements: whole.Placements}}
	r.sample = sample{fields: t.reads, clusterScoped: t.spec.Projection.Scope == "Cluster" || plan.ClusterScoped(plan.GVK(resource.Kind).GroupKind())}

	if !r.add("spec.resource", func(s *v1alpha1.SyncSetSpec) {
		s.Resources = []v1alpha1.Resource{{Kind: resource.Kind, As: resource.As, Dependencies: resource.Dependencies}}
	}, allowPrivileged) {
		return
	}
	if p, err := r.sample.plan(r.spec, someWorkspace); err == nil && len(p.Outputs) == 0 {
		t.note("spec.resource", "no object of this kind is ever a source, since clusters make them by themselves; keep the agent for it")
		return
	}
	naming := resource.Naming
	r.add("spec.naming.namespace", func(s *v1alpha1.SyncSetSpec) { s.Resources[0].Naming.Namespace = naming.Namespace },
		r.namespace(own(naming.Namespace)), r.namespace(defaultNamespace))
	r.add("spec.naming.name", func(s *v1alpha1.SyncSetSpec) { s.Resources[0].Naming.Name = naming.Name }, r.name(defaultName))
	if r.collides() {
		apart := r.name(own(r.spec.Resources[0].Naming.Name))
		t.note("spec.naming", "two workspaces can get the same namespace and name, and so one copy; %s", apart.advice)
		apart.edit(r.spec)
	}
	for _, transform := range whole.Transforms {
		for _, assignment := range transform.Set {
			r.mutate(assigning(transform.Match, assignment))
		}
	}
	for i, related := range relations {
		added := r.add(related.field, func(s *v1alpha1.SyncSetSpec) { s.Resources[0].Related = []v1alpha1.Related{related.Related} }, r.remediesFor(i, related)...)
		if added && r.strands(naming) {
			t.note("spec.naming", "copies that the agent has made keep their names and namespaces, where their related objects would be refused; "+
				"keep the agent for this kind, or if those copies may be lost, have tenants delete their sources and create them again")
		}
	}
}

// add adds a part with the first remedy that it needs and that helps. It leaves the part out if none does.
func (r *trial) add(field string, part edit, remedies ...remedy) (added bool) {
	obstacle := r.accept(part)
	if obstacle == "" {
		return true
	}
	i := slices.IndexFunc(remedies, func(tried remedy) bool { return r.accept(part, tried.edit) == "" })
	if i < 0 {
		r.note(field, "%s; correct its translation in %s", obstacle, r.at)
		return false
	}
	r.note(field, "%s; %s", obstacle, remedies[i].advice)
	return true
}

// mutate is like add, but says nothing of an expression that fails, since the sample has only strings.
func (r *trial) mutate(part edit) {
	if obstacle := r.accept(part); obstacle != "" && r.accept(part, allowPrivileged.edit) == "" {
		r.note("spec.mutation.spec", "%s; %s", obstacle, allowPrivileged.advice)
	}
}

// accept makes the edits, unless there is an obstacle then.
func (r *trial) accept(edits ...edit) (obstacle string) {
	next := r.spec.DeepCopy()
	for _, apply := range edits {
		apply(next)
	}
	p, err := r.sample.plan(next, someWorkspace)
	if err != nil {
		return err.Error()
	}
	if obstacle = obstacleIn(p); obstacle == "" {
		r.spec = next
	}
	return obstacle
}

func obstacleIn(p *plan.Plan) string {
	for _, output := range slices.Backward(p.Outputs) {
		switch {
		case output.Hold.IsZero():
		case output.Rule.Passive:
			return "the related objects would be held, as in: " + cause(output.Hold)
		default:
			return "every source would be held, as in: " + cause(output.Hold)
		}
	}
	for _, back := range p.Returns {
		found := back.Target
		switch found.Name = cmp.Or(found.Name, someValue); {
		case !back.Fault.IsZero():
			return "nothing would come back, as in: " + cause(back.Fault)
		case !back.Allows(found):
			return "in a namespace that tenants share, only objects whose names start with the workspace's or the copy's would come back"
		}
	}
	return ""
}

// framing matches what a hold says about the trial's own SyncSet, and its advice.
var framing = regexp.MustCompile(`^(SyncSet : )?(spec\.\S+: )?(\S+/\S+: )?|(, so it is refused|; | \(e\.g\.).*$`)

func cause(hold problem.Problem) string {
	return strings.ReplaceAll(framing.ReplaceAllString(hold.Message, ""), someWorkspace, "<workspace>")
}

// collides reports whether two workspaces get one copy.
func (r *trial) collides() bool {
	a, errA := r.sample.plan(r.spec, someWorkspace)
	b, errB := r.sample.plan(r.spec, otherWorkspace)
	return cmp.Or(errA, errB) == nil && slices.ContainsFunc(a.Outputs, func(ours plan.Output) bool {
		return slices.ContainsFunc(b.Outputs, func(theirs plan.Output) bool { return ours.ID == theirs.ID })
	})
}

// strands reports whether the trial fails for a copy that the agent has named, with another hash and by no rules.
func (r *trial) strands(naming v1alpha1.Naming) bool {
	agents, rehash := r.spec.DeepCopy(), strings.NewReplacer("hash(", "hash('agent' + ").Replace
	agents.Resources[0].Naming = v1alpha1.Naming{Namespace: rehash(naming.Namespace), Name: rehash(naming.Name)}
	agents.Resources[0].Related, agents.Tenants.AllowPrivileged = nil, true
	before, err := r.sample.plan(agents, someWorkspace)
	if err != nil || obstacleIn(before) != "" {
		return false
	}
	adopted := r.sample
	adopted.kept = before.Outputs[0].ID
	after, err := adopted.plan(r.spec, someWorkspace)
	return err == nil && obstacleIn(after) != ""
}
