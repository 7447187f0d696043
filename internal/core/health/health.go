package health

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/text"
)

// maxMessage bounds a message, in bytes.
const maxMessage = 256

// Verdict is what one copy's state means.
type Verdict struct {
	Health  v1alpha1.Health
	Message string
	// Seen says that the copy's own controller has seen its current generation, or that the kind
	// has no such notion.
	Seen bool
	// Finished says that the copy is a Job or a Pod that has run to its end.
	Finished bool
	// Class is the StorageClass of a claim that is Progressing, but may only be waiting for its first
	// consumer. The claim itself does not tell.
	Class string

	history history
}

// Rule is a SyncSet's health expressions, compiled. A nil Rule is the built-in judgement.
type Rule struct {
	current, failed *expr.Program
	// OfSecrets is true if its copies are made from Secrets, whatever their kind.
	OfSecrets bool
}

// Compile returns nil for nil. path is where the expressions are in the SyncSet, for errors.
func Compile(path string, e *v1alpha1.HealthExpressions) (*Rule, error) {
	if e == nil {
		return nil, nil
	}
	var r Rule
	var currentErr, failedErr error
	if e.Current != "" {
		r.current, currentErr = expr.Compile(path+".current", e.Current, expr.Bool, expr.Object)
	}
	if e.Failed != "" {
		r.failed, failedErr = expr.Compile(path+".failed", e.Failed, expr.Bool, expr.Object)
	}
	if err := errors.Join(currentErr, failedErr); err != nil {
		return nil, err
	}
	return &r, nil
}

// Judge judges a copy by its present state alone, and so takes no Pod to have been lost.
// hasStatus says that its kind has a status subresource on the target.
func (r *Rule) Judge(obj *unstructured.Unstructured, hasStatus bool) Verdict {
	return r.JudgeAfter(Verdict{history: history{known: true, rolledOut: true}}, obj, hasStatus)
}

// JudgeAfter is Judge for a copy that is being followed. last is the verdict on its previous
// state, or the zero Verdict when it is first seen.
func (r *Rule) JudgeAfter(last Verdict, obj *unstructured.Unstructured, hasStatus bool) Verdict {
	o := object{obj}
	k := knowledgeOf(o)
	// An outcome is final, even while the target removes the copy, which raises its generation.
	v := Verdict{Finished: k.finished != nil && k.finished(o)}
	// Without the subresource every write of the status raises the generation, so it always lags.
	v.Seen = !hasStatus || v.Finished || !k.lags(o)
	if k.census != nil {
		v.history = last.history.after(k.census(o), !v.Seen)
	}

	var f finding
	switch {
	case o.GetDeletionTimestamp() != nil && !v.Finished:
		f = finding{v1alpha1.Progressing, "The copy is being deleted"}
	case !v.Seen && k.dialect != nil && (o.flag("spec", "paused") || o.condition("Paused").isTrue()):
		f = finding{v1alpha1.Progressing, "It is paused, and its controller has not seen the latest change"}
	case !v.Seen:
		f = finding{v1alpha1.Progressing, "Its controller has not seen the latest change"}
	default:
		var decided bool
		if f, decided = r.ask(o); !decided {
			f = k.judge(o, hasStatus, v.history)
		}
		if !decided && k.class != nil {
			v.Class = k.class(o)
		}
		awaited := hasStatus && k.dialect != nil && !o.reported() && f.health == v1alpha1.Progressing
		v.Seen = !awaited
	}
	v.Health, v.Message = f.health, text.Clip(f.message, maxMessage)
	return v
}

// ask evaluates the expressions, which may leave the decision to the built-in judgement.
func (r *Rule) ask(o object) (f finding, decided bool) {
	if r == nil {
		return finding{}, false
	}
	vars := expr.Vars{expr.Object: o.Object, expr.FromSecret: r.OfSecrets}
	if r.failed != nil {
		switch failed, err := r.failed.Bool(vars); {
		case err != nil && !expr.LacksField(err):
			return finding{v1alpha1.Degraded, explain(o, "health.failed", err)}, true
		case failed:
			return finding{v1alpha1.Failed, "health.failed is true"}, true
		}
	}
	if r.current == nil {
		return finding{}, false
	}
	switch current, err := r.current.Bool(vars); {
	case expr.LacksField(err): // which is normal until a controller has filled in the status
		return finding{v1alpha1.Progressing, explain(o, "health.current", err)}, true
	case err != nil:
		return finding{v1alpha1.Degraded, explain(o, "health.current", err)}, true
	case current:
		return finding{v1alpha1.Healthy, "health.current is true"}, true
	default:
		return finding{v1alpha1.Progressing, "health.current is not true yet"}, true
	}
}

// explain withholds the cause for a Secret, because CEL's errors quote their operands.
func explain(o object, field string, err error) string {
	if o.GetKind() == "Secret" {
		return fmt.Sprintf("%s cannot be evaluated on this Secret; the cause is withheld, as it may quote a value", field)
	}
	return err.Error()
}
