package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/internal/infra/kube"
)

const (
	// Everywhere selects every target. The empty selector does not, since an unset variable looks the same.
	Everywhere = "all"

	// annotationTo marks a SyncSet as ours, and has the selector that we gave it, by which an edit shows.
	annotationTo  = "bundle.syncset.dev/to"
	placementName = "targets"
)

var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
	selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
	selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// Selector says which targets get a Bundle.
type Selector struct {
	text     string
	selector metav1.LabelSelector
}

// ParseSelector reads kubectl's syntax. metav1.ParseToLabelSelector would refuse !=, and drop one of two values for a key.
func ParseSelector(text string) (*Selector, error) {
	if text == Everywhere {
		return &Selector{text: text}, nil
	}
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, err
	}
	if len(requirements) == 0 {
		return nil, errors.New("it is empty")
	}
	s := &Selector{text: text}
	for _, r := range requirements {
		operator, ok := operators[r.Operator()]
		if !ok {
			return nil, errors.New("a SyncSet cannot compare labels with < or >")
		}
		values := r.Values().List()
		if _, taken := s.selector.MatchLabels[r.Key()]; operator == metav1.LabelSelectorOpIn && len(values) == 1 && !taken {
			metav1.AddLabelToSelector(&s.selector, r.Key(), values[0])
		} else {
			s.selector.MatchExpressions = append(s.selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: values})
		}
	}
	return s, nil
}

func (s *Selector) String() string { return s.text }

// and returns the selector of the targets that both select.
func (s *Selector) and(other *Selector) (*Selector, error) {
	switch {
	case other.text == Everywhere, equality.Semantic.DeepEqual(s.selector, other.selector):
		return s, nil
	case s.text == Everywhere:
		return other, nil
	}
	return ParseSelector(s.text + "," + other.text)
}

func (s *Selector) placements() []v1alpha1.Placement {
	return []v1alpha1.Placement{{Name: placementName, TargetSelector: s.selector, GroupBy: v1alpha1.GroupBySyncSet}}
}

// SyncSet returns the SyncSet of a Bundle with this selector. live may be nil, and otherwise keeps all else that it has.
func (s *Selector) SyncSet(name string, live *v1alpha1.SyncSet) *v1alpha1.SyncSet {
	set := cmp.Or(live.DeepCopy(), &v1alpha1.SyncSet{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1alpha1.SyncSetSpec{Bundles: []v1alpha1.BundleRef{{Name: name}}},
	})
	set.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SyncSet"))
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, annotationTo, s.text)
	set.Spec.Placements = s.placements()
	return set
}

// OwnSyncSet returns the SyncSet of a Bundle's name, or nil. It fails if its selector is not ours to set.
func (h Hub) OwnSyncSet(ctx context.Context, name string) (*v1alpha1.SyncSet, error) {
	set := &v1alpha1.SyncSet{}
	if err := h.Client.Get(ctx, client.ObjectKey{Name: name}, set); kube.IsGone(err, "syncsets", name) {
		return nil, nil //nolint:nilnil // absence is an answer here
	} else if err != nil {
		return nil, fmt.Errorf("reading SyncSet %s: %s", name, kube.Describe(err))
	}
	return set, checkOwn(set)
}

func checkOwn(set *v1alpha1.SyncSet) error {
	text, ours := set.Annotations[annotationTo]
	last, err := ParseSelector(text)
	byHand := fmt.Sprintf("leave out --to, and choose its targets with `kubectl edit syncset %s`", set.Name)
	switch {
	case set.DeletionTimestamp != nil:
		return fmt.Errorf("SyncSet %s is being deleted; run this again once it is gone", set.Name)
	case !plan.NamesBundle(set, set.Name):
		return fmt.Errorf("SyncSet %s exists, and does not name the Bundle; choose another name, or add the Bundle to its spec.bundles and leave out --to", set.Name)
	case !ours:
		return fmt.Errorf("SyncSet %s was not made by `syncset apply`; %s", set.Name, byHand)
	case unreadable.Err(set) != nil:
		return fmt.Errorf("SyncSet %s: %w", set.Name, unreadable.Err(set))
	case err != nil, !equality.Semantic.DeepEqual(set.Spec.Placements, last.placements()):
		return fmt.Errorf("the placements of SyncSet %s were edited by hand; %s", set.Name, byHand)
	}
	return nil
}

// Ship switches a Bundle to some content, and sends it to some targets unless to is nil. Those are two writes, so the
// switch is made with only the targets that stay: one that is left must not get the new content, nor a new one the old.
func (h Hub) Ship(ctx context.Context, name string, content Content, to *Selector) (Outcome, error) {
	var narrowed bool
	outcome, err := h.Switch(ctx, name, content, func() error {
		changed, err := h.narrow(ctx, name, content, to)
		narrowed = narrowed || changed
		return err
	})
	if err != nil || to == nil {
		return outcome, err
	}
	changed, err := h.Place(ctx, name, to)
	if err != nil {
		return outcome, fmt.Errorf("revision %d is stored, but not sent to %s yet: %w", outcome.Revision, to, err)
	}
	outcome.Placed = narrowed || changed
	return outcome, nil
}

// narrow drops the targets that are left, if the content is about to change.
func (h Hub) narrow(ctx context.Context, name string, content Content, to *Selector) (changed bool, err error) {
	if to == nil {
		return false, nil
	}
	live, err := h.Bundle(ctx, name)
	if err != nil || live != nil && live.Spec.Digest == content.Digest {
		return false, err
	}
	set, err := h.OwnSyncSet(ctx, name)
	if err != nil || set == nil {
		return false, err
	}
	last, _ := ParseSelector(set.Annotations[annotationTo]) // or it would not be ours
	both, err := last.and(to)
	if err != nil {
		return false, err
	}
	return h.Place(ctx, name, both)
}

// Place creates a Bundle's SyncSet or sets its selector, and reports whether that changed anything.
func (h Hub) Place(ctx context.Context, name string, to *Selector) (changed bool, err error) {
	err = untilUncontested(func() error {
		live, err := h.OwnSyncSet(ctx, name)
		if err != nil {
			return err
		}
		set := to.SyncSet(name, live)
		switch changed = live == nil || !equality.Semantic.DeepEqual(live.Spec.Placements, set.Spec.Placements); {
		case live == nil:
			err = h.Client.Create(ctx, set)
		case changed:
			err = h.Client.Patch(ctx, set, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
		}
		if err != nil {
			return fmt.Errorf("writing SyncSet %s: %w", name, err)
		}
		return nil
	})
	return changed, err
}
