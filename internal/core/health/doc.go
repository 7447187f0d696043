// Package health judges one copy from what its target says about it. A built-in kind is judged by
// kstatus with a table of corrections, and a custom one by a general rule with a table of dialects.
// A SyncSet's expressions can overrule both. Nothing here does I/O or reads the clock, so a verdict
// changes only when the copy does.
package health
