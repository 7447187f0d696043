package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

var dryRun = []string{metav1.DryRunAll}

// rehearse returns what the server would make of a transfer and the apply after it. A dry run of the
// apply would not see the transfer, so the merge is worked out here, and sent as a dry run of a patch.
func (a *attempt) rehearse(ctx context.Context, live *unstructured.Unstructured, t transfer) (*unstructured.Unstructured, error) {
	staged := a.Hub.transferred(live, t)
	before, _ := json.Marshal(live.Object) // both were decoded from JSON
	after, _ := json.Marshal(a.Hub.merged(staged, a.body(staged)))
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: a.Hub.manager(), DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict}
	return a.objects(live.GetNamespace()).Patch(ctx, live.GetName(), types.MergePatchType, patch, options)
}

// merged returns what applying body does to live, before defaults and webhooks. The managed fields stand in for the schema.
func (h Hub) merged(live, body *unstructured.Unstructured) map[string]any {
	us, others := h.sides(live)
	var theirs []field
	for _, m := range others {
		theirs = append(theirs, m.members(nil, nil)...)
	}
	return mergeMaps(live.Object, body.Object, setOf(us.members(nil, nil)), setOf(theirs))
}

func merge(live, body any, ours, others fieldSet) any {
	switch live := live.(type) {
	case map[string]any:
		sent, isMap := body.(map[string]any)
		atomic := (ours != nil || others != nil) && len(ours)+len(others) == 0 && len(sent) > 0
		if body == nil || isMap && !atomic {
			return mergeMaps(live, sent, ours, others)
		}
	case []any:
		sent, isList := body.([]any)
		if keys := itemKeys(ours, others); len(keys) > 0 && (body == nil || isList) {
			return mergeLists(live, sent, keys, ours, others)
		}
	}
	if body == nil {
		return live
	}
	return body
}

func mergeMaps(live, body map[string]any, ours, others fieldSet) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, body)
	for name, value := range live {
		mine, held := ours.child("f:" + name)
		theirs, shared := others.child("f:" + name)
		if sent, stated := body[name]; stated || !held || shared {
			merged[name] = merge(value, sent, mine, theirs)
		}
	}
	return merged
}

func itemKeys(ours, others fieldSet) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(ours)), maps.Keys(others))
	return slices.DeleteFunc(keys, func(key string) bool { return !isItemKey(key) })
}

// mergeLists puts the body's items, in its order, into the places of the live items that they stand for.
func mergeLists(live, body []any, keys []string, ours, others fieldSet) []any {
	keyAt, stored, wanted := map[int]string{}, open(live), open(body)
	for _, key := range keys {
		for _, i := range stored.find(key, false) {
			keyAt[i] = key
		}
	}
	sent, placed, list := slices.Clone(body), map[int]bool{}, []any{}
	var places []int
	for i, item := range live {
		key := cmp.Or(keyAt[i], stored.keyOf(item)) // nobody holds what a webhook added
		mine, held := ours.child(key)
		theirs, _ := others.child(key)
		switch found := wanted.find(key, held); {
		case len(found) > 0 && !placed[found[0]]:
			sent[found[0]], placed[found[0]] = merge(item, body[found[0]], mine, theirs), true
			places, list = append(places, len(list)), append(list, nil)
		case len(found) == 0 && (!mine.isMember() || theirs.isMember()):
			list = append(list, merge(item, nil, mine, theirs))
		}
	}
	for n, place := range places {
		list[place] = sent[n]
	}
	return append(list, sent[len(places):]...)
}
