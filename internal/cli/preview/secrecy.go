package preview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/inventory"
)

// withheldCause ends a message in place of words that a server or an expression chose.
const withheldCause = "the cause is withheld, since it may quote a Secret's value"

// failedAt matches the start of a plan's message, which says which part of a SyncSet has failed.
var failedAt = regexp.MustCompile(`^SyncSet \S+: (spec\.\S+: )?`)

// secrecy knows where the values of Secrets have gone. Patches and expressions can put one anywhere and
// in any encoding, so searching for it would not do. Instead each plan is made again with empty Secrets:
// what comes out the same cannot hold a value.
type secrecy struct {
	// emptied has the Secrets without their values, and blind what is rendered from those.
	emptied map[inventory.Source]*unstructured.Unstructured
	blind   map[plan.Place]*inventory.Entry
	// standIns has what is printed for each name, field name and message that depends on a value.
	standIns map[string]string
	replacer *strings.Replacer
}

// inquiry gathers the names and field names, and the messages, of plans with and without the values.
type inquiry struct {
	*secrecy
	words, messages, public sets.Set[string]
}

// newSecrecy takes snapshots that have been planned.
func newSecrecy(snapshots ...*snapshot) (*secrecy, error) {
	s := &secrecy{emptied: map[inventory.Source]*unstructured.Unstructured{}, blind: map[plan.Place]*inventory.Entry{}, standIns: map[string]string{}}
	q := inquiry{secrecy: s, words: sets.New[string](), messages: sets.New[string](), public: sets.New("")}
	var specs strings.Builder
	for _, snapshot := range snapshots {
		if err := q.examine(snapshot); err != nil {
			return nil, err
		}
		for _, set := range snapshot.Sets {
			spec, _ := json.Marshal(set.Spec) // it was decoded from JSON
			specs.Write(spec)
		}
	}
	for _, word := range sets.List(q.words.Difference(q.public)) {
		if !strings.Contains(specs.String(), word) { // an expression that needs a value has no blind result to vouch for its path
			s.standIns[word] = fmt.Sprintf("withheld-%d", len(s.standIns)+1)
		}
	}
	for message := range q.messages.Difference(q.public) {
		s.standIns[message] = failedAt.FindString(message) + withheldCause
	}
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, text := range slices.SortedStableFunc(slices.Values(sets.List(sets.KeySet(s.standIns))), longestFirst) {
		pairs = append(pairs, text, s.standIns[text])
	}
	s.replacer = strings.NewReplacer(pairs...)
	return s, nil
}

func (q inquiry) examine(s *snapshot) error {
	world := q.blinded(s.World)
	for source, p := range s.plans {
		involved := false
		for _, output := range p.Outputs {
			if !redact.Covers(source.ID) && !redact.Covers(output.ID) && !output.Rule.OfSecrets() {
				q.public.Insert(output.ID.Namespace, output.ID.Name)
				continue
			}
			involved = true
			q.words.Insert(wordsOf(output)...)
			// Empty Secrets have nothing to keep from git, so they cannot vouch for that message. It quotes no value.
			if output.Entry == nil && output.Hold.Reason != plan.ReasonExposed {
				q.messages.Insert(output.Hold.Error())
			}
		}
		if !involved {
			continue
		}
		blind, err := plan.Make(source, world)
		if err != nil {
			return err
		}
		for _, output := range blind.Outputs {
			q.public.Insert(output.Hold.Error()).Insert(wordsOf(output)...)
			q.blind[plan.Place{Target: output.Target, ID: output.ID}] = output.Entry
		}
	}
	for _, cluster := range s.clusters {
		for id, o := range cluster.copies {
			if redact.Covers(o.Source.ID) {
				q.words.Insert(id.Namespace, id.Name)
				q.public.Insert(o.Source.Namespace, o.Source.Name)
			}
		}
	}
	return nil
}

// blinded returns a world whose Secrets are empty, and in which no copy has a name to keep.
func (q inquiry) blinded(seeing plan.World) plan.World {
	w := seeing
	w.Existing, w.Sets = nil, slices.Clone(seeing.Sets)
	for i, set := range seeing.Sets {
		if refs := set.Refs; len(refs.Releases) > 0 {
			refs.Releases = nil
			for _, release := range set.Releases {
				refs.Releases = append(refs.Releases, q.emptyRelease(set, *release))
			}
			w.Sets[i] = refs.Compile(set.SyncSet)
		}
	}
	w.Read = func(key plan.Key) (*plan.Object, error) {
		obj, err := seeing.Read(key)
		if obj == nil || err != nil {
			return nil, err
		}
		return q.empty(obj)
	}
	w.Find = func(key plan.Key, selector string) ([]*plan.Object, error) {
		found, err := seeing.Find(key, selector)
		for i := 0; i < len(found) && err == nil; i++ {
			found[i], err = q.empty(found[i])
		}
		return found, err
	}
	return w
}

func (q inquiry) empty(obj *plan.Object) (*plan.Object, error) {
	if !redact.Covers(obj.Source.ID) {
		return obj, nil
	}
	emptied, err := withoutValues(obj.Unstructured())
	if err != nil {
		return nil, err
	}
	q.emptied[obj.Source] = emptied
	q.public.Insert(obj.Source.Namespace, obj.Source.Name, obj.Version).Insert(fieldNames(emptied.Object)...)
	return plan.NewObjectIn(obj.Export, emptied), nil
}

// emptyRelease empties the Secrets of a release. No server has checked them, and a malformed one keeps only its name.
func (q inquiry) emptyRelease(set *plan.Set, release bundle.Release) *bundle.Release {
	release.Members = maps.Clone(release.Members)
	for id, member := range release.Members {
		if !redact.Covers(id) {
			continue
		}
		secret := &unstructured.Unstructured{}
		if emptied, err := q.empty(set.Bundled(inventory.Source{Bundle: release.Name, ID: id})); err == nil {
			secret = emptied.Unstructured()
		} else {
			secret.SetGroupVersionKind(id.GroupKind().WithVersion(member.Version))
			secret.SetNamespace(id.Namespace)
			secret.SetName(id.Name)
		}
		blind := *member
		blind.JSON, _ = secret.MarshalJSON() // it was decoded from JSON
		release.Members[id] = &blind
	}
	return &release
}

// wordsOf returns what is printed of an output even when all its values are masked.
func wordsOf(output plan.Output) []string {
	words := []string{output.ID.Namespace, output.ID.Name}
	if output.Entry == nil {
		return words
	}
	return append(append(words, output.Entry.GroupVersionKind().Version), fieldNames(output.Entry.Object().Object)...)
}

func fieldNames(node any) (names []string) {
	switch node := node.(type) {
	case map[string]any:
		for name, child := range node {
			names = append(append(names, name), fieldNames(child)...)
		}
	case []any:
		for _, item := range node {
			names = append(names, fieldNames(item)...)
		}
	}
	return names
}

// word returns a name or a field name as it may be printed.
func (s *secrecy) word(word string) string { return cmp.Or(s.standIns[word], word) }

// id returns an ID as it may be printed.
func (s *secrecy) id(id inventory.ID) inventory.ID {
	id.Namespace, id.Name = s.word(id.Namespace), s.word(id.Name)
	return id
}

// text returns a message as it may be printed.
func (s *secrecy) text(message string) string { return s.replacer.Replace(message) }
