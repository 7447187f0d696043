// Package git reads and writes branches of a remote repository without a git binary or a work tree.
//
// The protocol, packs and object formats are go-git's. It is used through sessions and not as a
// git.Repository, whose push walks all history and whose file:// runs git.
package git
