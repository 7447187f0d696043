// Package render turns a source into what a target should hold: Clean leaves behind what belongs
// to the hub, and a Pipeline applies the transforms of a SyncSet as kustomize would.
//
// It does no I/O, never changes its arguments, and is safe for concurrent use.
package render
