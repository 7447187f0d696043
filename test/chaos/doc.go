// Package chaos is a seeded soak: two replicas sync constant edits to three targets, one of them under
// review, while machines fail and people make mistakes at random. `make chaos` runs it.
package chaos
