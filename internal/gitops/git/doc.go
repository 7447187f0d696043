// Package git reads and writes branches of a remote repository without a git binary or a work tree.
//
// It takes git's formats from go-git but makes the connections itself: go-git's transports read
// ~/.ssh/config, cannot be cancelled during an SSH handshake, run git for file:// and are configured
// through globals. Its push also walks whole trees, where this one sends what a commit changed.
package git
