package git

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/crypto/ssh"

	"syncset.dev/syncset/internal/core/problem"
)

// Author is who makes a commit. The zero value is SyncSet, and does not sign.
type Author struct {
	Name, Email string
	Key         ssh.Signer
}

const (
	defaultName  = "SyncSet"
	defaultEmail = "syncset@syncset.dev"
)

// seal is the last trailer of our commits. It tells them from others' whoever is named as their author,
// since an amended or rebased commit keeps the message but not the tree.
func seal(tree Hash) string { return fmt.Sprintf("Tree: %s\n", tree) }

// Commit makes a commit on parent (zero: a root commit) that sets each path, from the root, to a
// stored blob or, for zero, removes the file. Empty directories go. All else stays, with its modes.
// It fails rather than replace a file or symlink by a directory, or the reverse, unless files also
// removes what is in the way. The message is to end in its trailers.
func (r *Repository) Commit(parent Hash, files map[string]Hash, author Author, message string) (Hash, error) {
	paths := slices.Sorted(maps.Keys(files))
	for _, path := range paths {
		blob := files[path]
		if blob.IsZero() {
			continue
		}
		if !validPath(path) {
			return Hash{}, problem.New(ReasonInvalidSettings, "git cannot hold the path %q", path).WithHint("use a relative one without empty parts, ., .. or .git")
		}
		if !r.Has(blob) {
			return Hash{}, fmt.Errorf("%s: blob %s: %w", path, blob, plumbing.ErrObjectNotFound)
		}
	}
	root, err := r.treeAt(parent, "")
	if err != nil {
		return Hash{}, err
	}
	entries, err := r.edit(root, "", paths, files)
	if err != nil {
		return Hash{}, err
	}
	if root, err = r.writeTree(entries); err != nil {
		return Hash{}, err
	}

	text := fmt.Appendf(nil, "tree %s\n", root)
	if !parent.IsZero() {
		text = fmt.Appendf(text, "parent %s\n", parent)
	}
	identity := fmt.Sprintf("%s <%s> %d +0000", cmp.Or(author.Name, defaultName), cmp.Or(author.Email, defaultEmail), time.Now().Unix())
	// Servers that check what they receive refuse a NUL.
	text = fmt.Appendf(text, "author %[1]s\ncommitter %[1]s\n\n%s%s", identity, strings.ReplaceAll(message, "\x00", ""), seal(root))
	if author.Key != nil {
		if text, err = sign(text, author.Key); err != nil {
			return Hash{}, err
		}
	}
	commit, err := r.write(plumbing.CommitObject, text)
	if err != nil {
		return Hash{}, err
	}
	r.unsent[commit] = true
	return commit, nil
}

func validPath(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.Contains(name, "\x00") {
			return false
		}
	}
	return len(path) <= maxPathLength
}

// edit applies files to one directory. The paths are sorted, which is also git's order, and start with prefix.
func (r *Repository) edit(dir Hash, prefix string, paths []string, files map[string]Hash) (tree, error) {
	before, err := readTree(r.load, dir)
	if err != nil {
		return nil, err
	}
	var edits tree // one that has only a name and a mode is a removal
	for len(paths) > 0 {
		name, _, nested := strings.Cut(paths[0][len(prefix):], "/")
		mode, hash, count := filemode.Regular, files[paths[0]], 1
		if nested {
			below := prefix + name + "/"
			for count < len(paths) && strings.HasPrefix(paths[count], below) {
				count++
			}
			mode = filemode.Dir
			if hash, err = r.editBelow(before.find(name, mode).Hash, below, paths[:count], files); err != nil {
				return nil, err
			}
		} else if before.find(name, mode).Mode == filemode.Executable {
			mode = filemode.Executable
		}
		edits = append(edits, entry{Name: name, Mode: mode, Hash: hash})
		paths = paths[count:]
	}

	after := make(tree, 0, len(before)+len(edits))
	for old, edit := range pairs(before, edits) {
		if !edit.Hash.IsZero() {
			after = append(after, edit)
		} else if edit.Name == "" {
			after = append(after, old)
		}
	}
	for _, edit := range edits {
		if !after.find(edit.Name, filemode.Dir).Hash.IsZero() && !after.find(edit.Name, filemode.Regular).Hash.IsZero() {
			return nil, problem.New(ReasonPathConflict, "%q would be both a file and a directory", prefix+edit.Name).WithHint("move away the one that is in the repository")
		}
	}
	return after, nil
}

// editBelow edits and stores a subdirectory. It returns zero if nothing is left in it.
func (r *Repository) editBelow(dir Hash, prefix string, paths []string, files map[string]Hash) (Hash, error) {
	entries, err := r.edit(dir, prefix, paths, files)
	if err != nil || len(entries) == 0 {
		return Hash{}, err
	}
	return r.writeTree(entries)
}

func (r *Repository) writeTree(entries tree) (Hash, error) {
	var data []byte
	for _, e := range entries {
		data = append(fmt.Appendf(data, "%o %s\x00", uint32(e.Mode), e.Name), e.Hash[:]...)
	}
	return r.write(plumbing.TreeObject, data)
}
