// Package chaos is a seeded soak: two replicas sync constant edits to three targets, one of them under
// review, while they, their links and all servers fail at random. `make chaos` runs it.
package chaos
