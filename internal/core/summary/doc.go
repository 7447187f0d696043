// Package summary turns what the targets say about a source into the source's status. One target's
// status is promoted, those of several are summarized by a table of rules per field, and with no
// target the status is cleared. Nothing here does I/O or changes its input.
package summary
