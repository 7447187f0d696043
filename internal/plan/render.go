package plan

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/expr"
	"syncset.dev/syncset/internal/render"
	"syncset.dev/syncset/internal/summary"
	"syncset.dev/syncset/inventory"
)

func (m *maker) vars(v *version, t *Target) expr.Vars {
	return expr.Vars{expr.Object: v.whole.Object, expr.Target: t.variable, expr.Workspace: m.Workspace}
}

// renderer renders one source for one set. Targets that get the same share one entry.
type renderer struct {
	*maker
	member    *Member
	source    *version
	pipelines map[string]rendering
	entries   map[string]*inventory.Entry
}

type rendering struct {
	entry *inventory.Entry
	err   error
}

// claim adds the claims of one set. doubt is the error of the filter that selected the source.
func (m *maker) claim(set *Set, rule *Rule, v *version, doubt error) {
	member := Member{Set: set, Rule: rule}
	via, doubts := m.place(&member, v)
	r := renderer{maker: m, member: &member, source: v, pipelines: map[string]rendering{}, entries: map[string]*inventory.Entry{}}
	for _, target := range m.Targets {
		if via[target.Name] == 0 || target.Deleting() {
			continue
		}
		claim := Claim{Target: target.Name, ID: v.Source.ID, Set: set, Rule: rule, Via: via[target.Name]}
		err := doubt
		if text, ok := doubts[target.Name]; ok && err == nil {
			err = errors.New(text)
		}
		if err == nil {
			claim.Entry, err = r.entryFor(target)
		}
		if claim.Entry != nil {
			claim.ID = claim.Entry.ID()
		}
		switch {
		case err != nil:
			claim.Hold = fmt.Sprintf("SyncSet %s: %v", set.Name, err)
		case set.Spec.Suspend:
			claim.Hold = fmt.Sprintf("SyncSet %s is suspended", set.Name)
		}
		m.plan.Claims = append(m.plan.Claims, claim)
	}
	m.plan.Members = append(m.plan.Members, member)
}

func (r *renderer) entryFor(target *Target) (*inventory.Entry, error) {
	pipeline := r.member.Set.transforms.For(target.SyncTarget).With(r.vars(r.source, target))
	name := v1alpha1.AnnotationPatchPrefix + target.Name
	if patch, ok := r.source.annotations[name]; ok {
		var err error
		if pipeline, err = pipeline.Then("the annotation "+name, patch); err != nil {
			return nil, err
		}
	}
	done, ok := r.pipelines[pipeline.Key()]
	if !ok {
		done.entry, done.err = r.render(pipeline)
		r.pipelines[pipeline.Key()] = done
	}
	return done.entry, done.err
}

func (r *renderer) render(pipeline render.Pipeline) (*inventory.Entry, error) {
	v, set := r.source, r.member.Set
	policy, err := policyOf(set, r.member.Rule, v.annotations)
	if err != nil {
		return nil, err
	}
	if v.clean == nil {
		v.clean = render.Clean(v.whole)
	}
	obj, err := pipeline.Apply(v.clean)
	if err != nil {
		return nil, err
	}
	content, err := inventory.NewContent(obj)
	if err != nil {
		return nil, err
	}
	if r.entries[content.Digest()] == nil {
		r.entries[content.Digest()] = &inventory.Entry{Content: content, Source: v.Source, SyncSets: []string{set.Name}, Policy: policy}
	}
	return r.entries[content.Digest()], nil
}

// Summary returns the rules for the source's status, and what is wrong with it that no target can tell.
func (p *Plan) Summary(source *unstructured.Unstructured) (rules []summary.FieldRule, fault string) {
	m := p.Members[0]
	own, err := summary.Parse(source.GetAnnotations())
	switch {
	case err != nil:
		fault = err.Error()
	case len(p.Claims) == 0 && m.Short && !m.Undecided:
		fault = m.Note
	}
	return slices.Concat(m.Rule.Summary, own), fault
}
