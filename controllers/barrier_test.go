package controllers

import (
	"testing"
	"time"
)

func TestOnlyAStuckBarrierIsPolledSeldom(t *testing.T) {
	now := time.Now()
	for name, tc := range map[string]struct {
		clearance *clearance
		want      time.Duration
	}{
		"new":                {nil, minBarrierPoll},
		"just obstructed":    {&clearance{obstacle: "web", since: now}, minBarrierPoll},
		"stuck for a minute": {&clearance{obstacle: "web", since: now.Add(-time.Minute)}, 3 * time.Second},
		"stuck for a day":    {&clearance{obstacle: "web", since: now.Add(-24 * time.Hour)}, maxBarrierPoll},
		"open for long":      {&clearance{open: true, since: now.Add(-time.Hour)}, minBarrierPoll},
	} {
		if got := tc.clearance.poll(0, now); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
