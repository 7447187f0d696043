// Package e2e specifies the real syncset binary against real servers. The _test.go files hold the
// specs, one file per behaviour, and the other files hold the words that they are written in.
//
// All specs share the servers. Each has a namespace of its own, ns, and a view of its own of the
// clusters eu, us and ap. It starts by choosing its targets:
//
//	hub = StartHub(ctx, eu)
//	settings := ConfigMap("settings", "color", "blue")
//	hub.Apply(ctx, SyncSet("app", ConfigMaps), settings)
//	Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))
//
// Whatever is cluster-scoped on a shared cluster needs a name from [Unique].
package e2e
