// Package apply writes, deletes and releases the copies on one target. It touches only objects that
// are ours, and sends preconditions, so that a race ends in an error and not in a takeover.
package apply

import (
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/inventory"
)

const (
	managerPrefix = "syncset/"
	ownerGroup    = "hub.syncset.dev"
	// Flux's two owner labels. A hub has no namespace, so the second is empty.
	labelHub          = ownerGroup + "/name"
	labelHubNamespace = ownerGroup + "/namespace"

	markSource   = "copy.syncset.dev/source"
	markSyncSets = "copy.syncset.dev/syncsets"
	markDigest   = "copy.syncset.dev/digest"
	markPrune    = "copy.syncset.dev/prune"
	// markSelf names the copy itself. It tells a copy from a clone that took its managed fields along.
	markSelf = "copy.syncset.dev/self"
	// markCreated is on a namespace that we created.
	markCreated = "copy.syncset.dev/created"
)

// Hub is the id of the hub that owns the copies.
type Hub string

// Selector selects what may be the hub's copies. Other controllers copy labels, so see Copy.Marked.
func (h Hub) Selector() string { return labelHub + "=" + string(h) }

func (h Hub) manager() string { return managerPrefix + string(h) }

func (h Hub) owner() ssa.Owner { return ssa.Owner{Field: h.manager(), Group: ownerGroup} }

// Marks are what a copy says about its entry.
type Marks struct {
	Source   inventory.Source
	SyncSets []string
	Digest   string
	Prune    inventory.Prune
	// Created is true for a namespace that we created.
	Created bool
}

// annotationsOf reads them in place.
func annotationsOf(obj *unstructured.Unstructured) map[string]any {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	return annotations
}

func marksOf(annotations map[string]any) (marks Marks, ok bool) {
	text := func(mark string) string { value, _ := annotations[mark].(string); return value }
	source, err := inventory.ParseSource(text(markSource))
	return Marks{
		Source:   source,
		SyncSets: strings.FieldsFunc(text(markSyncSets), func(r rune) bool { return r == ',' }),
		Digest:   text(markDigest),
		Prune:    inventory.Prune(text(markPrune)),
		Created:  text(markCreated) == "true",
	}, err == nil
}

func (m Marks) describe(entry *inventory.Entry) bool {
	return m.Digest == entry.Digest() && m.Source == entry.Source && m.Prune == entry.Policy.Prune &&
		slices.Equal(m.SyncSets, entry.SyncSets)
}

// mark puts the entry's marks on obj.
func (h Hub) mark(obj *unstructured.Unstructured, entry *inventory.Entry, created bool) *unstructured.Unstructured {
	annotations := map[string]string{}
	maps.Copy(annotations, obj.GetAnnotations())
	annotations[markSource] = entry.Source.Ref()
	annotations[markSyncSets] = strings.Join(entry.SyncSets, ",")
	annotations[markDigest] = entry.Digest()
	annotations[markPrune] = string(entry.Policy.Prune)
	annotations[markSelf] = self(entry.ID())
	if created && entry.ID().GroupKind() == NamespaceKind.GroupKind() {
		annotations[markCreated] = "true"
	}
	obj.SetAnnotations(annotations)
	ssa.NewResourceManager(nil, nil, h.owner()).SetOwnerLabels([]*unstructured.Unstructured{obj}, string(h), "")
	return obj
}

// HideMarks takes off the marks that tell a reader nothing. The digest must go: it is a plain hash of a Secret's values.
func HideMarks(obj *unstructured.Unstructured) {
	for _, label := range []string{labelHub, labelHubNamespace} {
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", label)
	}
	for _, mark := range []string{markDigest, markSelf, markCreated, markSource} {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", mark)
	}
}

func self(id inventory.ID) string { return inventory.Source{ID: id}.Ref() }
