package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/inventory"
)

func (m *maker) vars(v *version, t *Target) expr.Vars {
	return expr.Vars{expr.Object: v.whole.Object, expr.Target: t.variable, expr.Workspace: m.workspace, expr.Within: m.quota}
}

// renderer renders one source for one set. Targets that get the same share one entry.
type renderer struct {
	*maker
	member     *Member
	source     *version
	decoded    map[*Object]*version
	prepared   map[*version]*render.Source
	pipelines  map[rendering]rendered
	entries    map[*unstructured.Unstructured]*inventory.Entry
	digests    map[string]*inventory.Entry
	relocated  map[relocation]*unstructured.Unstructured
	references map[*unstructured.Unstructured][]inventory.ID
	manifests  map[Manifest]*Manifest
	stamps     stamps
}

type relocation struct {
	obj     *unstructured.Unstructured
	id      inventory.ID
	version string
}

type rendering struct {
	*version
	pipeline string
}

type rendered struct {
	obj *unstructured.Unstructured
	err error
}

// addOutputs adds those of one set.
func (m *maker) addOutputs(found match, orders Orders) {
	set, rule, v := found.set, found.rule, found.version
	member := Member{Set: set, Rule: rule, Orders: orders}
	m.workspace, m.quota = found.workspace, found.quota
	via, doubts := m.place(&member, v)
	r := &renderer{
		maker: m, member: &member, source: v, decoded: map[*Object]*version{}, pipelines: map[rendering]rendered{},
		prepared: map[*version]*render.Source{}, manifests: map[Manifest]*Manifest{},
		entries: map[*unstructured.Unstructured]*inventory.Entry{}, digests: map[string]*inventory.Entry{},
		relocated: map[relocation]*unstructured.Unstructured{}, references: map[*unstructured.Unstructured][]inventory.ID{},
	}
	member.Misfits = append(member.Misfits, r.outsiders()...)
	m.plan.Outputs = slices.Grow(m.plan.Outputs, len(via))
	var suspension problem.Problem
	if set.Spec.Suspend {
		suspension = set.Suspension()
	}
	for _, target := range m.Targets {
		if via[target.Name] == 0 || target.Deleting() {
			continue
		}
		g := &gatherer{renderer: r, target: target, main: Manifest{Set: set, Rule: rule, Via: via[target.Name]}}
		g.main.Unscreened = unscreened(v.Source.ID, target)
		g.main.Hold = suspension
		err := cmp.Or(found.doubt, doubts[target.Name])
		if err == nil {
			err = g.render()
		}
		lacking := orders.lacking
		if err == nil && lacking == nil && rule.RestartOnChange {
			lacking = g.stamp()
		}
		if m.quota.Spent() { // some checks take any failure of an expression for an answer
			err = expr.ErrDeferred
		}
		if err != nil {
			g.hold(err)
		} else if lacking != nil {
			g.await(lacking)
		}
		// The source's own output comes last, so that what it needs is applied first.
		for _, manifest := range g.outputs {
			r.output(target, manifest)
		}
		r.output(target, g.main)
		m.plan.Returns = append(m.plan.Returns, g.returns...)
	}
	m.plan.Members = append(m.plan.Members, member)
}

func (r *renderer) output(target *Target, manifest Manifest) {
	shared := r.manifests[manifest]
	if shared == nil {
		shared = new(manifest)
		r.manifests[manifest] = shared
	}
	r.plan.Outputs = append(r.plan.Outputs, Output{target.Name, shared})
}

func (g *gatherer) render() error {
	obj, err := g.transform(g.source, g.target, g.member.Orders)
	if err != nil {
		return err
	}
	id, own, err := g.name(inventory.IDOf(obj), g.target)
	if err != nil {
		return err
	}
	version := obj.GroupVersionKind().Version
	if g.member.Rule.As != nil {
		version = g.member.Rule.TargetKind().Version
	}
	own.shared = id.Namespace
	g.main.ID, g.own = id, own
	if err := g.screen(g.source, g.member.Orders, obj, id); err != nil {
		return err
	}
	obj = g.relocate(obj, id, version)
	if g.main.Entry, err = g.freeze(g.source, g.member.Rule, obj); err != nil {
		return err
	}
	return g.gather(obj)
}

// hold leaves the copy as it is. What it needs then stays too, for as long as it refers to that.
func (g *gatherer) hold(err error) {
	if g.main.ID == (inventory.ID{}) {
		guess, kind := g.source.Source.ID, g.member.Rule.TargetKind()
		guess.Group, guess.Kind = kind.Group, kind.Kind
		g.main.ID = g.keptName(defaultID(g.source.Source.Workspace, guess), g.target)
	}
	g.main.Entry, g.outputs, g.returns = nil, nil, nil
	g.main.holdFor("SyncSet "+g.member.Set.Name, err)
}

// await is like hold, but keeps what comes along in the plan, since every change of the source passes this way.
func (g *gatherer) await(err error) {
	outputs, returns := g.outputs, g.returns
	g.hold(err)
	for i := range outputs {
		outputs[i].Hold = cmp.Or(outputs[i].Hold, g.main.Hold)
	}
	g.outputs, g.returns = outputs, returns
}

func (r *renderer) decode(obj *Object) *version {
	if r.decoded[obj] == nil {
		r.decoded[obj] = (&version{Object: obj}).decode()
	}
	return r.decoded[obj]
}

// relocate gives the targets that name an object alike the same copy of it, which is then frozen only once.
func (r *renderer) relocate(obj *unstructured.Unstructured, id inventory.ID, version string) *unstructured.Unstructured {
	key := relocation{obj, id, version}
	if r.relocated[key] == nil {
		r.relocated[key] = relocate(obj, id, version)
	}
	return r.relocated[key]
}

func (r *renderer) prepare(v *version) *render.Source {
	if r.prepared[v] == nil {
		prepare := render.Prepare
		if v.Source.Bundle != "" {
			prepare = render.Written
		}
		r.prepared[v] = prepare(v.whole)
		v.clean = r.prepared[v].Object
	}
	return r.prepared[v]
}

// transform returns what the transforms, the object's own patch and then its coordinator make of it for a target.
func (r *renderer) transform(v *version, target *Target, orders Orders) (*unstructured.Unstructured, error) {
	pipeline := r.member.Set.transforms.For(target.SyncTarget)
	if patch, ok := r.member.Set.heeds(v.annotations)[target.patchAnnotation]; ok {
		var err error
		if pipeline, err = pipeline.Then("the annotation "+target.patchAnnotation, patch); err != nil {
			return nil, err
		}
	}
	patch, err := orders.patchFor(target.Name)
	if patch != "" {
		pipeline, err = pipeline.Then("the patch of coordinator "+orders.coordinator, patch)
	}
	if err != nil {
		return nil, err
	}
	key := rendering{v, pipeline.Key()}
	done, ok := r.pipelines[key]
	if !ok {
		done.obj, done.err = pipeline.With(r.vars(v, target)).Apply(r.prepare(v).Object)
		r.pipelines[key] = done
	}
	return done.obj, done.err
}

// freeze makes the entry of an object that has its final name.
func (r *renderer) freeze(v *version, rule *Rule, obj *unstructured.Unstructured) (*inventory.Entry, error) {
	if entry, ok := r.entries[obj]; ok {
		return entry, nil
	}
	set := r.member.Set
	policy, err := policyOf(set, rule, set.heeds(v.annotations))
	if err = cmp.Or(err, admit(set, v.Source.Workspace, obj)); err != nil {
		return nil, err
	}
	final, policy := r.prepare(v).Finish(obj, policy)
	content, err := inventory.NewContent(withOwnSubjects(withNamespaceLabels(set, final), v.Source.Workspace, v.Source.Namespace))
	if err != nil {
		return nil, err
	}
	if r.digests[content.Digest()] == nil {
		r.digests[content.Digest()] = &inventory.Entry{Content: content.Sharing(v.json.member()), Source: v.Source, SyncSets: set.alone, Policy: policy}
	}
	r.entries[obj] = r.digests[content.Digest()]
	return r.entries[obj], nil
}

// Summary returns the rules for the source's status, and what is wrong with it that no target can tell.
func (p *Plan) Summary(source *unstructured.Unstructured) (rules []summary.FieldRule, fault string) {
	m := p.Members[0]
	own, err := summary.Parse(m.Set.heeds(source.GetAnnotations()))
	switch {
	case err != nil:
		fault = err.Error()
	case len(p.Outputs) == 0 && m.Short && !m.Undecided:
		fault = m.Note.Error()
	}
	if m.Instructions != nil {
		instructed, _ := summary.Compile("instructions.summarize", m.Instructions.Summarize) // it counts only if they compile
		own = slices.Concat(own, instructed)
	}
	return slices.Concat(m.Rule.Summary, own), fault
}
