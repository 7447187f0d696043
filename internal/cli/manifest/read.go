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
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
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
			if file := kustomizationIn(filepath.Join(path, name)); file != "" {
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

func readFile(path string, stdin io.Reader) ([]Object, error) {
	if path == Stdin {
		return Decode("standard input", stdin)
	}
	if isKustomization(path) {
		return kustomize(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(path, file)
}
