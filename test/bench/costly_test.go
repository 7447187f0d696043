package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// BenchmarkCostlySyncSet times an edit, a prune, a counted placement and a rollout: first alone, and then while
// another SyncSet has 100 objects that exhaust their CEL cost. The rollout's time includes its soak.
func BenchmarkCostlySyncSet(b *testing.B) {
	const objects = 100
	f := newFigures(b)
	withSite(b, []string{"near", "far"}, func(s *site) {
		near, far := connect(s.servers.Clusters["near"]), connect(s.servers.Clusters["far"])
		s.register(near.Endpoint, "near")
		s.register(far.Endpoint, "far")
		const onNear, onFar = `targetSelector: {matchLabels: {role: near}}`, `targetSelector: {matchLabels: {role: far}}`
		place := func(namespace string, objects int, placements string) {
			s.fill(s.hub, namespace, objects)
			s.create(s.hub, `{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: %[1]s}, spec: {
				resources: [{apiVersion: v1, kind: ConfigMap, namespaces: [%[1]s]}], placements: [%s]}}`, namespace, placements)
		}
		place("plain", 1, `{name: all, `+onNear+`}`)
		place("counted", 1, `{name: one, count: 1, groupBy: Object, `+onNear+`}`)
		place("staged", 1, `{name: canary, `+onNear+`}, {name: rest, after: canary, `+onFar+`}`)
		// An empty namespace would be pruned, and on an API server alone its deletion never ends.
		s.Expect(s.apply(s.hub, configMap("counted", objects, "0"))).To(Succeed())
		s.await(healthyOn("near"), 4)
		s.await(healthyOn("far"), 1)

		sample := 0
		measure := func(when string) {
			sample++
			s.timeNeighbours(f, near, far, when, sample)
		}
		for range rounds {
			measure("alone")
		}

		// Each placement spends the whole limit, so that the evaluation outlasts a round.
		endless := fmt.Sprintf("%[1]s.all(a, %[1]s.all(b, %[1]s.all(c, a + b + c > 0)))", "["+strings.Repeat("1,", 99)+"1]")
		var placements []string
		for i := range 8 {
			placements = append(placements, fmt.Sprintf(`{name: p%d, targetSelector: {}, filter: %q}`, i, endless))
		}
		place("costly", objects, strings.Join(placements, ", "))
		const evaluated = `syncset_objects\{health="Held"\S*target="near"`
		s.await(evaluated, 1)
		for range rounds {
			measure("beside it")
			s.Expect(s.controller.Stop(b.Context())).To(Succeed())
			s.Expect(s.controller.Start(b.Context())).To(Succeed())
			measure("after a restart")
			s.Expect(metric(b, s.controller, evaluated)).To(BeNumerically("<", objects), "the costly objects were done too soon")
		}
	})
	for _, when := range []string{"beside it", "after a restart"} {
		for _, work := range []string{"edit", "prune", "placement", "rollout"} {
			f.atMost("delay of "+work+" "+when+", ms", f.median(work+" "+when)-f.median(work+" alone"), 1000)
		}
	}
}

// timeNeighbours has all four under way at once, so that none finds the controller later after its start than the others.
func (s *site) timeNeighbours(f *figures, near, far workspace, when string, sample int) {
	version := fmt.Sprint(sample)
	works := []struct {
		name, namespace string
		on              workspace
		object          int
		event           watch.EventType
	}{
		{"edit", "plain", near, 0, watch.Modified},
		{"prune", "counted", near, sample - 1, watch.Deleted},
		{"placement", "counted", near, sample, watch.Added},
		{"rollout", "staged", far, 0, watch.Modified},
	}
	took := make([]time.Duration, len(works))
	copies := make([]watch.Interface, len(works))
	for i, w := range works {
		copies[i] = s.watch(w.on, configMap(w.namespace, w.object, version))
		defer copies[i].Stop()
	}
	s.Expect(each(len(works), len(works), func(i int) (err error) {
		w, began := works[i], time.Now()
		source := configMap(w.namespace, w.object, version)
		name := source.GetName()
		if w.event == watch.Deleted {
			err = s.hub.Delete(s.b.Context(), source)
		} else {
			err = s.apply(s.hub, source)
		}
		for timeout := time.After(patience); err == nil; {
			select {
			case event, open := <-copies[i].ResultChan():
				if obj, ok := event.Object.(client.Object); ok && event.Type == w.event && obj.GetName() == name {
					took[i] = time.Since(began)
					return nil
				} else if !open {
					err = fmt.Errorf("the watch for the %s has ended", w.name)
				}
			case <-timeout:
				err = fmt.Errorf("the %s never happened", w.name)
			}
		}
		return err
	})).To(Succeed())
	for i, w := range works {
		f.time(w.name+" "+when, took[i])
	}
}
