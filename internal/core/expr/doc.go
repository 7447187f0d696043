// Package expr compiles and evaluates the CEL expressions of a SyncSet.
//
// It does no I/O, and a Program is safe for concurrent use.
package expr
