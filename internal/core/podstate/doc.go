// Package podstate finds out which Pod keeps a workload from being healthy, and why. It does no I/O.
package podstate
