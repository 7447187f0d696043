// Package preview runs the controller's own planning on a snapshot of a hub, and writes nothing.
// Render takes the snapshot from files alone. Diff lays the files over a live hub, and asks its targets.
package preview
