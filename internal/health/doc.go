// Package health judges one copy from what its target says about it. The built-in judgement is
// kstatus with a table of corrections, and a SyncSet's expressions can overrule it. Nothing here
// does I/O or reads the clock, so a verdict changes only when the copy does.
package health
