package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	kjson "sigs.k8s.io/json"

	"syncset.dev/syncset/internal/core/render"
)

var podSecurity = sync.OnceValues(func() (policy.Evaluator, error) { return policy.NewEvaluator(policy.DefaultChecks(), nil) })

// checkBaseline fails unless every pod in obj meets the level baseline of the Pod Security Standards.
func checkBaseline(obj *unstructured.Unstructured) error {
	evaluator, err := podSecurity()
	if err != nil {
		return err
	}
	fields := maps.Clone(obj.Object)
	delete(fields, "status")
	for _, pod := range render.Pods(fields) {
		template, ok := decodePod(pod)
		if !ok {
			return errors.New("has a pod template with a malformed quantity, port or time, which cannot be checked against Pod Security's baseline")
		}
		results := evaluator.EvaluatePod(psa.LevelVersion{Level: psa.LevelBaseline, Version: psa.LatestVersion()}, &template.ObjectMeta, &template.Spec)
		if verdict := policy.AggregateCheckResults(results); !verdict.Allowed {
			return fmt.Errorf("does not meet Pod Security's baseline: %.500s", verdict.ForbiddenDetail())
		}
	}
	return nil
}

// decodePod passes over fields of another type, since a custom kind may mean something else by them. A value that
// has a parser of its own stops the decoder instead, which would hide what follows: so it must reach a last field.
func decodePod(pod render.Pod) (*corev1.PodTemplateSpec, bool) {
	data, _ := json.Marshal(map[string]any{"metadata": pod.Metadata, "spec": pod.Spec, "whole": true}) // it was decoded from JSON
	var decoded struct {
		corev1.PodTemplateSpec
		Whole bool `json:"whole"`
	}
	_ = kjson.UnmarshalCaseSensitivePreserveInts(data, &decoded)
	return &decoded.PodTemplateSpec, decoded.Whole
}
