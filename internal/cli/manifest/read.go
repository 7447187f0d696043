// Package manifest reads Kubernetes objects from YAML and JSON files, however they were saved.
// Its errors give the file and the line, and never quote a value, which may be a Secret's.
package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Object is an object and where it starts.
type Object struct {
	*unstructured.Unstructured
	File string
	Line int

	node *yaml.Node
	// origins are the resources and patches that kustomize may have made it from.
	origins []Object
}

// Position returns "file:line".
func (o Object) Position() string { return fmt.Sprintf("%s:%d", o.File, o.Line) }

// Read returns the objects at the paths, in order. A directory stands for the .yaml, .yml and
// .json files at any depth below it, except hidden ones. One with a kustomization stands for what that builds.
func Read(paths []string, stdin io.Reader) ([]Object, error) {
	var objects []Object
	r := Reader{Stdin: stdin}
	for _, path := range paths {
		if err := r.Each(path, appendTo(&objects)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func appendTo(objects *[]Object) func(Object) error {
	return func(obj Object) error {
		*objects = append(*objects, obj)
		return nil
	}
}

// Reader is Read for input that is too large to keep, or that has a limit.
type Reader struct {
	Stdin io.Reader
	// Limit is for all that it reads together, and may be nil.
	Limit *Limit

	objects, bytes int
}

// Each visits the objects at a path, and stops at the first error.
func (r *Reader) Each(path string, visit func(Object) error) error {
	files, err := expand(path)
	for i := 0; i < len(files) && err == nil; i++ {
		err = r.eachInFile(files[i], visit)
	}
	return err
}

func expand(path string) ([]string, error) {
	if info, err := os.Stat(path); path == Stdin || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening it reports the error
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			if file := KustomizationIn(filepath.Join(path, name)); file != "" {
				files = append(files, file)
				return fs.SkipDir
			}
		case !hidden && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no .yaml, .yml or .json file; name another directory, or the files themselves", path)
	}
	return files, err
}

func (r *Reader) eachInFile(path string, visit func(Object) error) error {
	if path == Stdin {
		return r.decode(NameOf(path), r.Stdin, visit)
	}
	if isKustomization(path) {
		return r.kustomize(path, visit)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.decode(path, file, visit)
}

// NameOf returns what messages call a path.
func NameOf(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}
