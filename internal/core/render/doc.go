// Package render turns a source into what a target should hold: Prepare leaves behind what belongs
// to the hub, a Pipeline applies the transforms of a SyncSet as kustomize would, and Finish makes
// the result fit for a server-side apply.
//
// It does no I/O, never changes its arguments, and is safe for concurrent use.
package render
