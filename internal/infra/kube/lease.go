package kube

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
)

// LeaseLeft returns how much longer a Lease is held. That is not positive if it is free.
func LeaseLeft(lease *coordinationv1.Lease, now time.Time) time.Duration {
	spec := lease.Spec
	if ptr.Deref(spec.HolderIdentity, "") == "" || spec.RenewTime == nil {
		return 0
	}
	return spec.RenewTime.Add(time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0)) * time.Second).Sub(now)
}
