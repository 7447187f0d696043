package loop

import (
	"time"
	"unique"
)

// PollInterval is how soon a reconciler looks again at work that is still under way.
const PollInterval = 100 * time.Millisecond

// polls has the flows of the keys that await their next look, and counts them.
type polls[K comparable] struct {
	flows  map[unique.Handle[K]]string
	counts map[string]int
}

func (l *loop[K]) Poll(key K, gap time.Duration) {
	flow := l.options.Flow(key)
	l.mu.Lock()
	waiting := l.polls.begin(unique.Make(key), flow)
	l.mu.Unlock()
	l.Remind(key, max(PollInterval, time.Duration(waiting)*gap))
}

func (p *polls[K]) begin(key unique.Handle[K], flow string) (waiting int) {
	if p.end(key); p.flows == nil {
		p.flows, p.counts = map[unique.Handle[K]]string{}, map[string]int{}
	}
	p.flows[key] = flow
	p.counts[flow]++
	return p.counts[flow]
}

func (p *polls[K]) end(key unique.Handle[K]) {
	if flow, ok := p.flows[key]; ok {
		delete(p.flows, key)
		countDown(p.counts, flow)
	}
	if len(p.flows) == 0 { // a map never shrinks
		*p = polls[K]{}
	}
}
