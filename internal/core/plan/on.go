package plan

import (
	"slices"
	"sort"
)

// On returns the outputs for one target, and looks at few of the others. The plan may be nil.
func (p *Plan) On(target string) (outputs []Output) {
	if p == nil {
		return nil
	}
	for rest := p.Outputs; len(rest) > 0; {
		ofSet := rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Set != rest[0].Set })]
		from := sort.Search(len(ofSet), func(i int) bool { return ofSet[i].Target >= target })
		to := sort.Search(len(ofSet), func(i int) bool { return ofSet[i].Target > target })
		if rest = rest[len(ofSet):]; len(outputs) == 0 {
			outputs = slices.Clip(ofSet[from:to])
		} else {
			outputs = append(outputs, ofSet[from:to]...)
		}
	}
	return outputs
}
