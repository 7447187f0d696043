package state

import (
	"reflect"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// packedCopy is a Copy whose stamps, if they are apart, are all that it does not share.
type packedCopy struct {
	rest   *Copy
	stamps *stamps
}

// stamps are what each server gives a copy by itself.
type stamps struct {
	uid             types.UID
	resourceVersion string
	born, applied   int64
}

func (c *Cluster) packCopy(id inventory.ID, o *Copy) packedCopy {
	if o == nil || o.Status != "" || c.alone() { // a status has the times of its own cluster
		return packedCopy{rest: o}
	}
	rest, own := new(*o), o.packed
	if now := (stamps{o.UID, o.ResourceVersion, o.Born, o.Applied}); own == nil || *own != now {
		own = new(now)
	}
	rest.UID, rest.ResourceVersion, rest.Born, rest.Applied, rest.packed = "", "", 0, 0, nil
	return packedCopy{c.plans.alike.copies.share(id, rest), own}
}

func (p packedCopy) unpack() *Copy {
	if p.stamps == nil {
		return p.rest
	}
	o := new(*p.rest)
	o.UID, o.ResourceVersion, o.Born, o.Applied = p.stamps.uid, p.stamps.resourceVersion, p.stamps.born, p.stamps.applied
	o.packed = p.stamps
	return o
}

// packedResult is a Result and, unless that has it, its copy.
type packedResult struct {
	rest *Result
	live packedCopy
}

func (c *Cluster) packResult(id inventory.ID, r *Result) packedResult {
	if c.alone() {
		return packedResult{rest: r}
	}
	rest := new(*r)
	rest.Copy = nil
	return packedResult{c.plans.alike.results.share(id, rest), c.packCopy(id, r.Copy)}
}

func (p packedResult) unpack() *Result {
	if p.live.rest == nil {
		return p.rest
	}
	r := new(*p.rest)
	r.Copy = p.live.unpack()
	return r
}

// packedMemory is a Memory with its copy's UID apart.
type packedMemory struct {
	*sharedMemory
	uid types.UID
}

// sharedMemory has what every converged copy needs. The rest is nil unless there is more.
type sharedMemory struct {
	proof  apply.Proof
	source types.UID
	gates  GateMemory
	rest   *Memory
}

func (s *sharedMemory) leftFor() *plan.Plan { return ptr.Deref(s.rest, Memory{}).LeftFor }

func (c *Cluster) packMemory(id inventory.ID, m Memory) packedMemory {
	p := packedMemory{&sharedMemory{proof: m.Proof, source: m.Source, gates: m.GateMemory}, m.UID}
	if m.Proof, m.Source, m.GateMemory, m.UID = (apply.Proof{}), "", (GateMemory{}), ""; !reflect.ValueOf(&m).Elem().IsZero() {
		p.rest = new(m)
	}
	if !c.alone() && m.Waits == (Waits{}) { // a wait begins at another time on each target
		p.sharedMemory = c.plans.alike.memories.share(id, p.sharedMemory)
	}
	return p
}

func (p packedMemory) unpack() Memory {
	m := ptr.Deref(p.rest, Memory{})
	m.Proof, m.Source, m.GateMemory, m.UID = p.proof, p.source, p.gates, p.uid
	return m
}
