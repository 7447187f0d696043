package overview

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhenAControllerCountsAsSilent(t *testing.T) {
	now := time.Unix(10000, 0)
	for name, c := range map[string]struct {
		age, later time.Duration
		duration   int32
		witnessed  bool
		silent     bool
	}{
		"while another takes over":           {age: 19 * time.Second, duration: 15},
		"stopped":                            {age: 20 * time.Second, duration: 15, silent: true},
		"between renewals of a long Lease":   {age: time.Minute, duration: 600},
		"seen to renew, with a late clock":   {age: time.Hour, duration: 15, witnessed: true},
		"seen to renew, with an early clock": {age: -time.Hour, later: 20 * time.Second, duration: 15, witnessed: true, silent: true},
	} {
		lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: now.Add(-c.age)}, LeaseDurationSeconds: &c.duration}}
		if got := pulseOf(lease, c.witnessed, now).silence(now.Add(c.later)); got.IsZero() == c.silent {
			t.Errorf("%s: the silence is %q", name, got.Message)
		}
	}
}
