package e2e

// There are few shared hubs, since each costs seconds, and more than one, so that they run side by side.
var (
	applying = NewSharedHub("While applying,")
	// workloads has the specs that import built-in kinds, which each restart reads again.
	workloads = NewSharedHub("With workloads,")
	pruning   = NewSharedHub("While pruning,")
	keeping   = NewSharedHub("Instead of pruning,")
)
